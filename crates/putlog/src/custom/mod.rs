//! Any async function as a tool.

use std::{future::Future, sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::tool::{
    Access, BoxFuture, Call, Caller, Definition, Error, Object, Offer, Output, SetupError, Source, Surface, Tool,
    json::parse_exactly,
    schema::{Members, Schema, Signature, common_setters},
};

/// A tool made from an async function of the caller and of typed arguments.
///
/// ```
/// use putlog::{Call, Caller, Error, Putlog, custom::Custom};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Parcel {
///     /// The weight, with packaging.
///     grams: u32,
/// }
///
/// async fn quote(caller: Caller, parcel: Parcel) -> Result<serde_json::Value, Error> {
///     let rate = if caller.has_role("trade") { 1 } else { 2 };
///     Ok(serde_json::json!({ "cents": u64::from(parcel.grams) * rate }))
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let tool = Custom::new("quote_postage", "The price of sending a parcel.", quote).read_only_hint(true);
/// let registry = Putlog::new().with(tool).build().await?;
///
/// let output = registry.call(Call::new("quote_postage", Caller::new(1)).argument("grams", "250")).await?;
/// assert_eq!(output.text, r#"{"cents":500}"#);
/// # Ok(()) }
/// ```
///
/// The arguments are a struct, or `()` for none. Its fields may be strings, numbers, booleans, plain enums, lists
/// and structs, and their doc comments become descriptions. A type that some client would refuse, such as a map,
/// stops the start. Types, enums and ranges are checked before the function runs; lengths and patterns are
/// described to the model, and are the function's to check.
///
/// A result that is no JSON object is sent as `{"result": ...}`.
#[derive(Clone)]
pub struct Custom {
    signature: Signature,
    arguments: Members,
    fault: Option<String>,
    function: Function,
}

type Function = Arc<dyn Fn(Caller, Object) -> BoxFuture<'static, Result<Output, Error>> + Send + Sync>;

impl Custom {
    /// A tool that every caller gets. A page gets it only when it is opened to pages.
    pub fn new<A, R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        function: impl Fn(Caller, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        let function: Function = Arc::new(move |caller, arguments| {
            let running = typed(arguments).map(|arguments| function(caller, arguments));
            Box::pin(async move { output(&running?.await?) })
        });
        let arguments = Schema::members_of::<A>();
        let fault = arguments.as_ref().err().cloned();
        Self { signature: Signature::new(name, description), arguments: arguments.unwrap_or_default(), fault, function }
    }

    common_setters!();

    /// Keeps the tool to some callers. To the rest it does not exist.
    pub fn roles(mut self, access: impl Into<Access>) -> Self {
        self.signature.access = access.into();
        self
    }

    /// Tells clients that the tool changes nothing.
    pub fn read_only_hint(mut self, hint: bool) -> Self {
        self.signature.annotations.read_only_hint = hint;
        self
    }

    /// Replaces [`Limits::timeout_ms`](crate::Limits::timeout_ms) for this tool.
    pub fn timeout_ms(mut self, timeout_ms: u32) -> Self {
        self.signature.timeout_ms = Some(timeout_ms);
        self
    }
}

impl Source for Custom {
    fn tools(&self) -> Result<Vec<Arc<dyn Tool>>, SetupError> {
        SetupError::unless_empty(self.signature.mistakes(self.fault.clone()))?;
        Ok(vec![Arc::new(self.clone())])
    }
}

impl Tool for Custom {
    fn name(&self) -> &str {
        &self.signature.name
    }

    fn offer(&self, caller: &Caller, _: Surface) -> Offer {
        self.signature.offer(caller)
    }

    fn definition(&self, _: &Caller) -> Definition {
        self.signature.definition(&self.arguments)
    }

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(async move {
            let arguments = Schema::read_all(&self.arguments, &call.arguments).map_err(|(_, error)| error)?;
            (self.function)(Caller::clone(&call.caller), arguments).await
        })
    }

    fn timeout(&self) -> Option<Duration> {
        self.signature.timeout_ms.map(|timeout_ms| Duration::from_millis(timeout_ms.into()))
    }
}

fn typed<A: DeserializeOwned>(arguments: Object) -> Result<A, Error> {
    // `()` and unit structs read null, and not an empty object.
    if arguments.is_empty()
        && let Ok(unit) = A::deserialize(Value::Null)
    {
        return Ok(unit);
    }
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|fault| Error::invalid(format!("`{}` can't be read: {}.", fault.path(), fault.inner())))
}

fn output(result: &impl Serialize) -> Result<Output, Error> {
    let value = serde_json::to_vec(result).and_then(|json| parse_exactly(&json)).map_err(Error::internal)?;
    Ok(Output::new(match value {
        Value::Object(object) => object,
        other => Object::from_iter([("result".into(), other)]),
    }))
}
