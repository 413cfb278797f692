use std::process::Command;

#[test]
fn the_page_feature_brings_no_driver_and_no_mcp_sdk() {
    let tree = "tree --frozen -p putlog --no-default-features --features page --edges normal --prefix none";
    let output = Command::new(env!("CARGO")).args(tree.split(' ')).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    assert!(listing.contains("axum"), "{}", String::from_utf8_lossy(&output.stderr));
    for unwanted in ["rmcp", "sqlite", "postgres", "mysql", "redis", "rustls"] {
        assert!(!listing.lines().skip(1).any(|line| line.contains(unwanted)), "{unwanted}");
    }
}
