//! The `putlog` command.

fn main() {}
