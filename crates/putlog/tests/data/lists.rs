use crate::support::Databases;
use serde_json::json;
#[test]
fn lists_a_table_with_no_configuration() {
    let databases = Databases::new(
        "CREATE TABLE shelves (id INTEGER PRIMARY KEY, name VARCHAR(40)); INSERT INTO shelves VALUES (1, 'Atlases')",
    );
    databases.serve_everything().check(
        "list_shelves",
        json!({}),
        json!({"records": [{"id": 1, "name": "Atlases"}], "page": 1, "total_count": 1, "total_pages": 1}),
    );
}
