use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn each_sample_caller_gets_their_own_tools_rows_and_columns() {
    let folder = Folder::new();
    let server = folder.serve(&["demo"]);
    for (person, tickets, sees_money) in [(None, 240, true), (Some("ada"), 240, false), (Some("dev"), 120, false)] {
        let list = server.call(person, "list_tickets", json!({})).await;
        assert_eq!(list["total_count"], tickets, "{list}");
        assert_eq!(list["records"][0].get("amount").is_some(), sees_money);
    }
    assert_eq!(server.call(Some("bram"), "list_users", json!({})).await["total_count"], 3);
    assert_eq!(server.call(Some("ada"), "list_users", json!({})).await, -32602);
    assert_eq!(server.call(Some("dev"), "show_ticket", json!({"id": 1})).await["error"]["code"], "not_found");
    assert_eq!(server.call(Some("nobody"), "list_tickets", json!({})).await, 401);

    let tickets = server.call(Some("ada"), "list_tickets", json!({"limit": 50})).await;
    for ticket in tickets["records"].as_array().unwrap() {
        assert_eq!(ticket.get("phone").is_some(), ticket["assignee"]["id"] == 1, "{ticket}");
    }
}

#[test]
fn runs_over_stdio_and_leaves_no_file_behind() {
    let folder = Folder::new();
    let ended = folder.feed(&["demo", "--stdio", "--as", "dev"], &session("list_tickets", json!({})));
    assert_says(&ended.stdout, &[r#""total_count":120"#]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}
