//! `wavelens capture`, with real hosts, the real loader and a real driver.

mod editing;
mod file;
mod matching;
mod platform;
mod processes;
mod real_hosts;

use std::process::Command;

use serde_json::Value;
use wavelens_tests::{Folder, Output, binary};

const FILE: &str = "wavelens-builds.json";

const SCALE: &str = "kernel void scale(global float *p, local float *room, float by, int2 shift) {\n  \
    room[get_local_id(0)] = p[get_global_id(0)] * by + shift.y + N;\n  \
    barrier(CLK_LOCAL_MEM_FENCE);\n  p[get_global_id(0)] = room[0];\n}\n";

/// What every script starts with. It uses the first device, as most hosts do.
const OPENING: &str = "
import os, signal, sys, threading, numpy as np, pyopencl as cl
device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
def read(name): return open(name).read()
def build(text, options=''):
    program = cl._cl._Program(context, text)
    program._build(options.encode(), None)
    return program
def scale(program, group=64, room=256):
    data = np.full(256, 987654, dtype=np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    shift = np.array([-1, 7], dtype=np.int32)
    cl.Kernel(program, 'scale')(queue, (256,), (group,), buffer, cl.LocalMemory(room), np.float32(0.1), shift)
    cl.enqueue_copy(queue, data, buffer)
    return data
";

/// Debian's, which has its PyOpenCL.
fn script(body: &str) -> [String; 3] {
    ["/usr/bin/python3".into(), "-c".into(), format!("{OPENING}{body}")]
}

/// With a home of its own, since hosts write there.
fn in_folder(mut command: Command, folder: &Folder) -> Command {
    let data = std::env::home_dir().unwrap().join(".local/share");
    command.current_dir(folder.path()).env("HOME", folder.path().join(".home"));
    command.env("XDG_DATA_HOME", std::env::var_os("XDG_DATA_HOME").unwrap_or(data.into()));
    command.env_remove("XDG_CACHE_HOME").env_remove("XDG_CONFIG_HOME");
    command.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    std::fs::create_dir_all(folder.path().join(".home")).unwrap();
    command
}

/// With no `gpus`, the calls go to pocl.
fn capturing(folder: &Folder, gpus: &[&str], host: &[impl AsRef<std::ffi::OsStr>]) -> Command {
    let mut command = in_folder(Command::new(binary()), folder);
    command.arg("capture").args(gpus.iter().flat_map(|gpu| ["--gpu", gpu])).arg("--").args(host);
    command
}

#[track_caller]
pub fn capture(folder: &Folder, gpus: &[&str], body: &str) -> Output {
    let output = Output::of(&mut capturing(folder, gpus, &script(body)));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output
}

fn builds(folder: &Folder) -> Vec<Value> {
    let file: Value = serde_json::from_str(&folder.read(FILE)).unwrap();
    file["builds"].as_array().unwrap().clone()
}

/// Each row as `file kernel gpu variant`, and then the fields that are named.
#[track_caller]
fn rows(folder: &Folder, arguments: &str, fields: &[&str]) -> Vec<String> {
    let output = folder.run(&format!("stats --format json {arguments}"));
    assert_eq!(output.status, 0, "{}", output.stderr);
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let summary = |row: &Value| {
        let values =
            ["file", "kernel", "gpu", "variant"].iter().chain(fields).map(|field| &row[*field]);
        values.filter(|value| !value.is_null()).map(text).collect::<Vec<_>>().join(" ")
    };
    output.rows().iter().map(summary).collect()
}
