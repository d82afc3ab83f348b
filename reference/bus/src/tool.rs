use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

/// What a model is told of an operation that it may call. `#[operation(tool)]` makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tool {
    /// Its name, if not the one that follows from the contract and the method.
    pub name: Option<String>,
    /// What it does.
    pub description: Option<String>,
    /// Whether it changes nothing.
    pub read_only: bool,
    /// Whether it may destroy something.
    pub destructive: bool,
    /// Whether it reaches beyond the service.
    pub open_world: bool,
    /// The JSON Schema of its payload.
    pub input: Value,
    /// The JSON Schema of its reply.
    pub output: Value,
}

impl Tool {
    /// A tool that takes a `P` and returns an `R`. Either is [`Empty`](crate::Empty) for none.
    pub fn new<P: JsonSchema, R: JsonSchema>() -> Self {
        let input = SchemaSettings::draft2020_12().for_deserialize();
        let output = SchemaSettings::draft2020_12().for_serialize();
        Self {
            name: None,
            description: None,
            read_only: false,
            destructive: false,
            open_world: false,
            input: input.into_generator().root_schema_for::<P>().to_value(),
            output: output.into_generator().root_schema_for::<R>().to_value(),
        }
    }
}
