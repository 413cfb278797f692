//! A help desk whose routes and data are tools.

fn main() {}
