//! The library that the OpenCL loader loads into a captured program. As a layer it records the calls on
//! their way to a real driver; as a driver it answers them too. All else is left to `wavelens capture`.

#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every line reads a pointer that the host gave")]

pub mod facts;
pub mod messages;
pub mod wire;

#[cfg(unix)]
mod api;
#[cfg(unix)]
mod connection;
#[cfg(unix)]
mod platform;
#[cfg(unix)]
mod recorder;
