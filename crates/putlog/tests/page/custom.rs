use std::{collections::HashMap, future::pending};

use putlog::{Caller, Code, Error, Putlog, Registry, Surface, custom::Custom};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::support::call;

/// An order. This text is for programmers.
#[derive(Deserialize, Serialize, JsonSchema)]
struct Order {
    /// How many.
    count: u8,
    size: Option<Size>,
    #[serde(default)]
    rush: bool,
    #[serde(default)]
    ids: Vec<i64>,
    #[schemars(length(max = 9))]
    note: Option<String>,
    to: Option<Address>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    /// Documented variants are spelled differently by schemars.
    Large,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Address {
    floor: i32,
    weight: Option<f64>,
}

async fn registry() -> Registry {
    Putlog::new().with(Custom::new("order", "Orders.", |_, order: Order| async { Ok(order) })).build().await.unwrap()
}

#[tokio::test]
async fn the_schema_is_portable() {
    let definition = registry().await.definition("order", &Caller::anonymous(), Surface::Mcp).unwrap();
    let expected = json!({
        "type": "object",
        "properties": {
            "count": {"type": "integer", "description": "How many.", "minimum": 0, "maximum": 255},
            "size": {"type": "string", "enum": ["small", "large"]},
            "rush": {"type": "boolean", "default": false},
            "ids": {"type": "array", "default": [], "items": {"type": "integer"}},
            "note": {"type": "string", "description": "(maxLength: 9)"},
            "to": {
                "type": "object",
                "properties": {"floor": {"type": "integer"}, "weight": {"type": "number"}},
                "required": ["floor"],
                "additionalProperties": false,
            },
        },
        "required": ["count"],
        "additionalProperties": false,
    });
    assert_eq!(Value::Object(definition.input_schema), expected);
}

#[tokio::test]
async fn spelling_is_read_leniently() {
    let registry = registry().await;
    let typed =
        json!({"count": 3, "size": "large", "rush": true, "ids": [7], "note": "", "to": {"floor": -1, "weight": 2.5}});
    let to = r#"{"floor": "-1", "weight": "2.5"}"#;
    let loose = json!({"count": "3", "size": "LARGE", "rush": "true", "ids": 7.0, "note": "", "to": to});
    assert_eq!(call(&registry, "order", loose).await.unwrap(), typed);

    let omitted = call(&registry, "order", json!({"count": 1, "size": "", "rush": null, "ids": "", "to": null})).await;
    assert_eq!(omitted, call(&registry, "order", json!({"count": 1})).await);

    let wide = call(&registry, "order", json!({"count": 1, "ids": ["9007199254740993", "12"]})).await.unwrap();
    assert_eq!(wide["ids"], json!(["9007199254740993", 12]));
}

#[tokio::test]
async fn meaning_is_read_strictly() {
    let registry = registry().await;
    for (arguments, message) in [
        (json!({}), "`count` is required."),
        (json!({"count": 1, "cuont": null}), "Unknown argument: `cuont`."),
        (json!({"count": 1.5}), "`count` must be a whole number."),
        (json!({"count": 256}), "`count` must be at most 255."),
        (json!({"count": -1}), "`count` must be at least 0."),
        (json!({"count": 1, "size": "huge"}), "`size` must be one of its listed values."),
        (json!({"count": 1, "ids": [null]}), "`ids` must be a single value."),
        (json!({"count": 1, "to": {}}), "`to.floor` is required."),
        (json!({"count": 1, "to": {"floor": 1, "door": 2}}), "Unknown member of `to`: `door`."),
        (json!({"count": 1, "to": {"floor": 1, "weight": "NaN"}}), "`to.weight` must be a finite number."),
        (json!({"count": 1, "to": {"floor": 3_000_000_000_u32}}), "`to.floor` can't be read"),
    ] {
        let error = call(&registry, "order", arguments).await.unwrap_err();
        assert!(error.code == Code::InvalidArgument && error.message.starts_with(message), "{error:?}");
    }
}

#[tokio::test]
async fn the_caller_roles_and_timeout_apply() {
    let registry = Putlog::new()
        .with(Custom::new("me", "The caller's id.", |caller: Caller, ()| async move { Ok(caller.id().cloned()) }))
        .with(Custom::new("secret", "For admins.", |_, ()| async { Ok(()) }).roles("admin"))
        .with(Custom::new("slow", "Never ends.", |_, ()| pending::<Result<(), Error>>()).timeout_ms(1))
        .build()
        .await
        .unwrap();
    assert_eq!(call(&registry, "me", json!({})).await.unwrap(), json!({"result": 1}));
    assert_eq!(call(&registry, "secret", json!({})).await.unwrap_err().code, Code::UnknownTool);
    assert_eq!(registry.list(&Caller::new(1).role("admin"), Surface::Mcp).len(), 3);
    assert_eq!(call(&registry, "slow", json!({})).await.unwrap_err().code, Code::Timeout);
}

#[tokio::test]
async fn a_type_that_a_client_would_refuse_stops_the_start() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Holds<T> {
        field: T,
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Tree {
        children: Vec<Tree>,
    }
    #[derive(Deserialize, Serialize, JsonSchema)]
    #[serde(rename_all = "kebab-case")]
    struct Kebab {
        zip_code: u8,
    }
    async fn check<A: DeserializeOwned + JsonSchema>(expected: &str) {
        let built = Putlog::new().with(Custom::new("t", "A tool.", |_, _: A| async { Ok(()) })).build().await;
        let message = built.err().expect(expected).to_string();
        assert!(message.starts_with("tool `t`: ") && message.contains(expected), "{message}");
    }
    check::<String>("has no named fields; wrap it in a struct").await;
    check::<Holds<HashMap<String, u8>>>("`field` is a map").await;
    check::<Holds<Value>>("`field` has no one type").await;
    check::<Holds<(u8, String)>>("`field` is a tuple").await;
    check::<Holds<Result<u8, String>>>("`field` is an enum that carries data").await;
    check::<Tree>("contains itself").await;
    check::<Kebab>("`zip-code` must be").await;
}

#[tokio::test(start_paused = true)]
async fn a_write_that_has_run_is_not_told_to_try_again() {
    for is_read_only in [false, true] {
        let large = Custom::new("large", "A tool.", |_, ()| async { Ok("x".repeat(60_000)) });
        let slow = Custom::new("slow", "A tool.", |_, ()| pending::<Result<(), Error>>());
        let putlog = Putlog::new().with(large.read_only_hint(is_read_only)).with(slow.read_only_hint(is_read_only));
        let registry = putlog.build().await.unwrap();
        for (tool, words) in [("large", "would repeat"), ("slow", "may have been made")] {
            let error = registry.call(putlog::Call::new(tool, Caller::anonymous())).await.unwrap_err();
            assert_eq!(error.hint.unwrap().contains(words), !is_read_only, "{tool}");
        }
    }
}
