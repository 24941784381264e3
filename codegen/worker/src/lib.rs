//! The process that holds LLVM's library, which can abort or hang on the bitcode that it is given.

#[cfg(llvm)]
mod llvm;

#[cfg(llvm)]
pub use llvm::serve;

#[cfg(not(llvm))]
pub fn serve() -> std::io::Result<()> {
    Err(std::io::Error::other(
        "it was built without LLVM 22; install that, then build Wavelens again",
    ))
}
