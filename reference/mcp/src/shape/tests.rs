use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Direction, Repeated, Shape, Unfit, camel_case};

fn schema<T: JsonSchema>() -> Value {
    busproof::Tool::new::<T, T>().input
}

fn shape<T: JsonSchema>() -> Shape {
    Shape::compile(&schema::<T>()).unwrap()
}

/// `value` is `wire` on the wire by either of its schemas, and both spellings read back as it.
#[track_caller]
fn assert_travels_as<T: JsonSchema + Serialize>(value: T, wire: Value) {
    let declared = serde_json::to_value(value).unwrap();
    let tool = busproof::Tool::new::<T, T>();
    for schema in [tool.input, tool.output] {
        let shape = Shape::compile(&schema).unwrap();
        let mut renamed = declared.clone();
        shape.rename(&mut renamed, Direction::ToWire).unwrap();
        assert_eq!(renamed, wire);
        for mut given in [wire.clone(), declared.clone()] {
            shape.rename(&mut given, Direction::ToDeclared).unwrap();
            assert_eq!(given, declared);
        }
    }
}

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Line {
    unit_price: u64,
}

const LINE: Line = Line { unit_price: 1 };

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
enum Colour {
    DarkRed,
    Blue,
}

#[test]
fn names_follow_the_dotnet_policy() {
    let names = "Id id ID id URLValue urlValue IOError ioError A a ABC1 abC1 SHA_1 shA_1 \
        order_id order_id Order_Id order_Id Ärger ärger _Id _Id iPhone iPhone";
    let names: Vec<_> = names.split_whitespace().collect();
    for pair in names.chunks(2) {
        assert_eq!(camel_case(pair[0]), pair[1]);
    }
    assert_eq!(camel_case("AB CD"), "ab CD");
    assert_eq!(camel_case(""), "");
}

#[test]
fn members_are_renamed_and_data_is_not() {
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "PascalCase")]
    struct Order {
        lines: Vec<Option<Line>>,
        pair: (Colour, Line),
        by_name: BTreeMap<&'static str, Line>,
        by_number: BTreeMap<u8, Line>,
        by_colour: BTreeMap<Colour, Option<Line>>,
        named_map: Palette,
        #[serde(rename = "Odd/~Name")]
        free: Value,
    }
    #[derive(Serialize, JsonSchema)]
    struct Palette(BTreeMap<Colour, Line>);
    let line = json!({ "unitPrice": 1 });
    assert_travels_as(
        Order {
            lines: vec![None, Some(LINE)],
            pair: (Colour::DarkRed, LINE),
            by_name: [("UnitPrice", LINE), ("unitPrice", LINE)].into(),
            by_number: [(7, LINE)].into(),
            by_colour: [(Colour::DarkRed, Some(LINE))].into(),
            named_map: Palette([(Colour::Blue, LINE)].into()),
            free: json!({ "UnitPrice": [{ "Lines": 1 }] }),
        },
        json!({
            "lines": [null, line],
            "pair": ["DarkRed", line],
            "byName": { "UnitPrice": line, "unitPrice": line },
            "byNumber": { "7": line },
            "byColour": { "DarkRed": line },
            "namedMap": { "Blue": line },
            "odd/~Name": { "UnitPrice": [{ "Lines": 1 }] },
        }),
    );
}

#[test]
fn a_strict_struct_of_options_is_no_map() {
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "PascalCase", deny_unknown_fields)]
    struct Filter {
        least: Option<u8>,
        most: Option<u8>,
    }
    let (least, most) = (Some(1), None);
    assert_travels_as(Filter { least, most }, json!({ "least": 1, "most": null }));
}

#[test]
fn variants_keep_their_names_and_decide_about_their_content() {
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all_fields = "PascalCase")]
    enum External {
        Nothing,
        Circle { radius: u8 },
    }
    assert_travels_as(External::Nothing, json!("Nothing"));
    let circle = json!({ "Circle": { "radius": 1 } });
    assert_travels_as(External::Circle { radius: 1 }, circle);

    #[derive(Serialize, JsonSchema)]
    #[serde(tag = "Kind")]
    enum Internal {
        Nothing,
        Priced(Line),
    }
    assert_travels_as(Internal::Nothing, json!({ "kind": "Nothing" }));
    let priced = json!({ "kind": "Priced", "unitPrice": 1 });
    assert_travels_as(Internal::Priced(LINE), priced);

    #[derive(Serialize, JsonSchema)]
    #[serde(tag = "Kind", content = "Data")]
    enum Adjacent {
        Struct(Line),
        Map(BTreeMap<&'static str, u8>),
    }
    let data = json!({ "kind": "Struct", "data": { "unitPrice": 1 } });
    assert_travels_as(Adjacent::Struct(LINE), data);
    let data = json!({ "kind": "Map", "data": { "UnitPrice": 1 } });
    assert_travels_as(Adjacent::Map([("UnitPrice", 1)].into()), data);

    #[derive(Serialize, JsonSchema)]
    #[serde(untagged)]
    enum Untagged {
        Structs(Vec<Line>),
        Maps(Vec<BTreeMap<&'static str, &'static str>>),
    }
    assert_travels_as(Untagged::Structs(vec![LINE]), json!([{ "unitPrice": 1 }]));
    let maps = Untagged::Maps(vec![[("UnitPrice", "low")].into()]);
    assert_travels_as(maps, json!([{ "UnitPrice": "low" }]));
}

#[test]
fn a_map_in_a_reply_is_not_taken_for_a_struct_by_its_wire_names() {
    #[derive(Serialize, JsonSchema)]
    #[serde(untagged, rename_all_fields = "PascalCase")]
    enum Either {
        Struct { name: String },
        Map(BTreeMap<String, String>),
    }
    let name = "x".to_owned();
    let map = Either::Map([("name".to_owned(), name.clone())].into());
    for reply in [Either::Struct { name }, map] {
        let mut reply = serde_json::to_value(reply).unwrap();
        let renamed = shape::<Either>().rename(&mut reply, Direction::ToWire);
        assert_eq!((renamed, reply), (Ok(()), json!({ "name": "x" })));
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Open {
    name: u8,
    #[serde(flatten)]
    rest: BTreeMap<&'static str, Line>,
}

#[test]
fn flattened_and_recursive_types_are_followed() {
    #[derive(Serialize, JsonSchema)]
    enum Payment {
        Card(Line),
        #[expect(dead_code)]
        Cash(Line),
    }
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "PascalCase")]
    struct Tree {
        children: Vec<Tree>,
        #[serde(flatten)]
        line: Line,
        #[serde(flatten)]
        payment: Option<Payment>,
    }
    let tree = |children, payment| Tree {
        children,
        line: LINE,
        payment,
    };
    let leaf = json!({ "children": [], "unitPrice": 1, "Card": { "unitPrice": 1 } });
    assert_travels_as(
        tree(vec![tree(vec![], Some(Payment::Card(LINE)))], None),
        json!({ "children": [leaf], "unitPrice": 1 }),
    );
    let rest = [("Extra", LINE)].into();
    let wire = json!({ "name": 1, "Extra": { "unitPrice": 1 } });
    assert_travels_as(Open { name: 1, rest }, wire);
}

#[test]
fn no_value_is_lost_to_another_of_the_same_name() {
    let mut both = json!({ "unitPrice": 1, "UnitPrice": 2 });
    let renamed = shape::<Line>().rename(&mut both, Direction::ToDeclared);
    assert_eq!(renamed, Err(Repeated("UnitPrice".into())));
    let renamed = shape::<Open>().rename(&mut json!({ "name": {} }), Direction::ToWire);
    assert_eq!(renamed, Err(Repeated("name".into())));
}

#[test]
#[expect(dead_code)]
fn deep_untagged_values_take_no_exponential_time() {
    #[derive(JsonSchema)]
    #[serde(untagged, rename_all_fields = "PascalCase")]
    enum Chain {
        Numbered { next: Box<Chain>, label: u8 },
        Named { next: Box<Chain>, label: String },
        End,
    }
    let nest = |[next, label]: [&str; 2]| {
        (0..100).fold(Value::Null, |inner, _| json!({ next: inner, label: "x" }))
    };
    let mut chain = nest(["next", "label"]);
    let renamed = shape::<Chain>().rename(&mut chain, Direction::ToDeclared);
    assert_eq!((renamed, chain), (Ok(()), nest(["Next", "Label"])));
}

#[test]
#[expect(dead_code, non_snake_case)]
fn types_that_cannot_travel_are_refused() {
    #[derive(JsonSchema)]
    struct Twice {
        ID: u8,
        Id: u8,
    }
    #[derive(JsonSchema)]
    #[serde(tag = "Kind")]
    enum Tagged {
        One,
    }
    #[derive(JsonSchema)]
    struct BesideATag {
        kind: u8,
        #[serde(flatten)]
        tagged: Tagged,
    }
    #[derive(JsonSchema)]
    #[serde(untagged)]
    enum Endless {
        Again(Box<Endless>),
        End,
    }
    let unfit = |schema| Shape::compile(&schema).err().unwrap();
    let collision = |one: &str, other: &str| Unfit::Collision(one.into(), other.into());
    assert_eq!(unfit(schema::<Vec<Twice>>()), collision("ID", "Id"));
    assert_eq!(unfit(schema::<BesideATag>()), collision("kind", "Kind"));
    assert_eq!(unfit(schema::<Endless>()), Unfit::Circular);
    assert_eq!(unfit(schema::<Vec<u128>>()), Unfit::WideInteger);
    let elsewhere = Unfit::Dangling("other.json".into());
    assert_eq!(unfit(json!({ "$ref": "other.json" })), elsewhere);
}

#[test]
#[expect(dead_code)]
fn the_published_schema_has_the_names_on_the_wire() {
    #[derive(JsonSchema)]
    #[serde(rename_all = "PascalCase")]
    struct Order {
        #[serde(default)]
        first_line: Line,
        free: Value,
    }
    let schema = shape::<Order>().publish(schema::<Order>());
    let first_line = json!({ "$ref": "#/$defs/Line", "default": { "unitPrice": 0 } });
    let properties = json!({ "firstLine": first_line, "free": {} });
    assert_eq!(schema["properties"], properties);
    assert_eq!(schema["required"], json!(["free"]));
    let line = &schema["$defs"]["Line"];
    assert_eq!(line["properties"]["unitPrice"]["type"], "integer");
    assert_eq!(line["required"], json!(["unitPrice"]));
}
