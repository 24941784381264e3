//! The host runs as it would have, and however it ends, what it built is kept.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use serde_json::json;
use wavelens_tests::{Folder, Output};

use super::{FILE, SCALE, builds, capture, capturing, in_folder, rows, script};

#[test]
fn on_a_real_driver_the_output_and_the_status_stay_the_same() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    let host = script(
        "print(scale(build(read('k.cl'), '-D N=3'), 128, 20000).tolist()); print('said', file=sys.stderr); sys.exit(7)",
    );
    let plain = Output::of(in_folder(Command::new(&host[0]), &folder).args(&host[1..]));
    let captured = Output::of(&mut capturing(&folder, &[], &host));
    assert!(plain.stdout.starts_with("[98775."), "{}{}", plain.stdout, plain.stderr);
    assert_eq!((captured.status, &captured.stdout), (7, &plain.stdout));
    assert!(captured.stderr.starts_with(&plain.stderr), "{}", captured.stderr);

    let launch = json!([{
        "kernel": "scale", "global_size": [256], "work_group_size": [128],
        "arguments": { "by": 0.1, "shift": [-1, 7] }, "local_bytes": { "room": 20000 },
    }]);
    assert_eq!(builds(&folder)[0]["launches"], launch);
    let row = &rows(
        &folder,
        "--gpu gfx906 .",
        &["work_group_size", "occupancy", "occupancy_limiter", "assumed"],
    )[0];
    assert!(row.starts_with("./k.cl scale gfx906 128 2 lds options captured for "), "{row}");
}

#[test]
fn a_crash_loses_nothing_and_ends_us_by_the_same_signal() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    let host = script("scale(build(read('k.cl'), '-DN=1')); os.kill(os.getpid(), signal.SIGSEGV)");
    assert_eq!(capturing(&folder, &["gfx906"], &host).output().unwrap().status.signal(), Some(11));
    assert_eq!(builds(&folder)[0]["launches"][0]["kernel"], "scale");
}

#[test]
fn an_interrupt_reaches_the_host_and_loses_nothing() {
    for signal in ["-INT", "-TERM"] {
        let folder = Folder::with(&[("k.cl", SCALE)]);
        let body = "signal.signal(signal.SIGINT, signal.SIG_DFL); build(read('k.cl'), '-DN=1'); print('built', flush=True); signal.pause()";
        let mut command = capturing(&folder, &["gfx906", "gfx1100"], &script(body));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        assert_eq!(
            BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
            "built"
        );
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        assert!(child.wait().unwrap().signal().is_some());
        assert_eq!(builds(&folder).len(), 1);
    }
}

#[test]
fn threads_and_child_processes_are_all_recorded_in_a_fixed_order() {
    let body = "
work = lambda n: scale(build(read('k.cl'), f'-DN={n}'))
if os.fork() == 0: work(0); os._exit(0)
threads = [threading.Thread(target=work, args=(n,)) for n in range(1, 7)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
os.wait()";
    let folder = Folder::with(&[("k.cl", SCALE)]);
    capture(&folder, &["gfx906"], body);
    let found = builds(&folder)
        .into_iter()
        .map(|build| (build["options"][0].clone(), build["launches"][0]["kernel"].clone()));
    assert_eq!(
        found.collect::<Vec<_>>(),
        (0..7).map(|n| (json!(format!("-DN={n}")), json!("scale"))).collect::<Vec<_>>()
    );
}

#[test]
fn with_nothing_built_it_says_why_and_writes_nothing() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    let cached = "
if not os.path.exists('k.bin'): open('k.bin', 'wb').write(build(read('k.cl'), '-DN=1').get_info(cl.program_info.BINARIES)[0])
scale(cl.Program(context, [device], [open('k.bin', 'rb').read()]).build()._get_prg())";
    assert!(!capture(&folder, &[], cached).stderr.contains("warning"));
    assert_eq!(builds(&folder)[0]["launches"][0]["kernel"], "scale");
    folder.remove(FILE);
    let again = capture(&folder, &[], cached).stderr;
    assert!(
        again.contains("nothing was built") && again.contains("1 program from its cache"),
        "{again}"
    );

    let idle = Output::of(&mut capturing(
        &folder,
        &["gfx906"],
        &["sh", "-c", "sleep 2 >&- 2>&- & exit 3"],
    ));
    assert!(
        idle.status == 3
            && idle.stderr.contains("never reached OpenCL")
            && idle.stderr.contains("still running"),
        "{}",
        idle.stderr
    );
    let missing = Output::of(&mut capturing(&folder, &[], &["no-such-host"]));
    assert!(
        missing.status == 2 && missing.stderr.contains("cannot run `no-such-host`"),
        "{}",
        missing.stderr
    );
    assert!(!folder.path().join(FILE).exists());
}
