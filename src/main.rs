//! The `raddle` command.

/// Terms are many, small and short-lived, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    raddle::main()
}
