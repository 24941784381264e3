//! A host's calls, against its kernels. Each faulty line ends in a comment with its code.

use itertools::Itertools;
use wavelens_tests::{Folder, repository};

use super::{SCALING, marked};

fn examples() -> Folder {
    Folder::copy_of(&repository().join("tests/data/hosts"))
}

#[test]
fn each_marked_line_and_no_other_is_reported() {
    let folder = examples();
    for name in ["c_api.c", "bindings.cpp", "python.py", "scalars.py"] {
        let text = folder.read(name);
        let comment = |(number, line): (usize, &str)| {
            Some(format!("{name}:{number} host-{} gfx1100", line.split_once(" host-")?.1))
        };
        let expected = (1..).zip(text.lines()).filter_map(comment).collect_vec();
        assert!(expected.len() > 1, "{name}");
        assert_eq!(folder.check(name), expected);
    }
}

#[test]
fn a_call_is_wrong_only_if_it_fits_no_kernel_of_that_name() {
    let host = "void f(cl_program p, double x) {\n\
        clSetKernelArg(clCreateKernel(p, \"k\", 0), 0, sizeof x, &x);\n}\n";
    let folder = Folder::with(&[("host.c", host), ("one.cl", "kernel void k(float x) {}\n")]);
    assert_eq!(folder.check("host.c"), ["host.c:2 host-argument gfx1100"]);
    folder.write("two.cl", "kernel void k(double x) {}\n");
    assert_eq!(folder.check("host.c"), [""; 0]);
    folder.remove("two.cl");
    folder.write("one.cl", "kernel void k(\n#ifdef WIDE\ndouble\n#else\nfloat\n#endif\nx) {}\n");
    assert_eq!(folder.check("host.c"), [""; 0]);
}

#[test]
fn a_comment_silences_a_call() {
    let wrong = SCALING.replace("handle, 1,", "handle, 2,");
    let folder = Folder::with(&[("host.c", &wrong)]);
    assert_eq!(marked(&folder, "host.c"), ["host-argument 2"]);
    folder
        .write("host.c", wrong.replace("&factor);", "&factor); // wavelens: ignore host-argument"));
    assert_eq!(folder.check("host.c"), [""; 0]);
}
