//! The embedded specification is sound, and a bad file is refused with its place and cause.

use std::collections::BTreeMap;
use std::fs;

use busproof_spec::{Action, Requirement, Spec, SpecError, capability, scenario_schema};

const README: &str = "# Sample\n\n- **A-1** (MUST, `one`) It works,\n  really. *Why:* It should.\n";
const SCENARIO: &str = "\
name: it works
requirements: [A-1]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders] }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1 }
";

fn load(files: &[(&str, &[u8])]) -> Result<Spec, String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, contents) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let root = folder.path().to_str().unwrap();
    Spec::load(folder.path()).map_err(|error: SpecError| error.to_string().replace(root, "spec"))
}

fn load_texts(readme: &str, scenario: &str) -> Result<Spec, String> {
    load(&[
        ("a/README.md", readme.as_bytes()),
        ("a/s.yaml", scenario.as_bytes()),
    ])
}

#[test]
fn the_embedded_specification_is_the_one_in_this_folder() {
    let embedded = Spec::embedded().unwrap_or_else(|error| panic!("{error}"));
    let on_disk = Spec::load(env!("CARGO_MANIFEST_DIR").as_ref()).unwrap();
    assert_eq!(embedded.digest, on_disk.digest);
}

#[test]
fn no_two_scenarios_do_the_same() {
    let spec = Spec::embedded().unwrap();
    let mut seen = BTreeMap::new();
    for scenario in spec.scenarios() {
        let steps = scenario.steps.iter();
        let steps: Vec<_> = steps.map(|s| (&s.action, s.within, s.throughout)).collect();
        let content = format!(
            "{:?}",
            (&scenario.needs, &scenario.channels, &scenario.nodes, steps)
        );
        if let Some(twin) = seen.insert(content, scenario.path()) {
            panic!("{} repeats {twin}", scenario.path());
        }
    }
}

#[test]
fn every_profile_has_a_core() {
    let spec = Spec::embedded().unwrap();
    for Requirement { profile, .. } in spec.requirements() {
        let has_core = spec.scenarios().any(|s| s.core && s.profile == *profile);
        assert!(has_core, "`{profile}` could be claimed with no capability");
    }
}

#[test]
fn the_schema_file_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/scenario.schema.json");
    let generated = format!("{:#}\n", scenario_schema());
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        fs::write(path, &generated).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap();
    assert!(stored == generated, "rerun with INSTA_UPDATE=always");
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = load_texts(README, SCENARIO).unwrap();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let saved = load_texts(&windows(README), &windows(SCENARIO)).unwrap();
    assert_eq!(saved.digest, clean.digest);

    let spaced = |text: &str| text.replace('\n', "  \n");
    let saved = load_texts(&spaced(README), &spaced(SCENARIO)).unwrap();
    assert_eq!(
        saved.chapters[0].requirements,
        clean.chapters[0].requirements
    );
    assert_eq!(saved.chapters[0].requirements[0].text, "It works, really.");
    assert_ne!(saved.digest, clean.digest);
}

#[test]
fn a_row_fills_in_values_and_never_syntax() {
    let table = "examples:\n  tricky: { text: \"a, b: } $text\" }\nsteps:";
    let scenario = SCENARIO
        .replace("steps:", table)
        .replace("{ id: m1 }", "{ id: m1, text: $text }");
    let spec = load_texts(README, &scenario).unwrap();
    let scenario = spec.scenarios().next().unwrap();
    let Action::Handle(handle) = &scenario.steps.last().unwrap().action else {
        panic!("the last step is a `handle`");
    };
    assert_eq!(handle.text.as_deref(), Some("a, b: } $text"));
    assert_eq!(scenario.path(), "a::s::tricky");
}

#[test]
fn a_range_stands_for_each_of_its_messages() {
    let written =
        SCENARIO.replace("id: m1", "id: m9..11") + "  - handle_all: { ids: [m11, m9..10] }\n";
    let spec = load_texts(README, &written).unwrap();
    let steps = spec.scenarios().flat_map(|scenario| &scenario.steps);
    let ids = steps.filter_map(|step| match &step.action {
        Action::Send(send) => Some(send.id.clone()),
        Action::HandleAll(work) => Some(work.ids.join(" ")),
        _ => None,
    });
    assert_eq!(Vec::from_iter(ids), ["m9", "m10", "m11", "m11 m9 m10"]);
}

#[test]
fn a_chapter_about_a_transport_binds_only_its_subjects() {
    let spec = Spec::embedded().unwrap();
    for scenario in spec.scenarios() {
        use capability::{GRPC, KAFKA, MCP, RABBITMQ, ZEROMQ};
        for transport in [GRPC, KAFKA, MCP, RABBITMQ, ZEROMQ] {
            let (needed, about) = (
                scenario.needs.contains(transport),
                scenario.chapter == transport,
            );
            assert_eq!(needed, about, "{}", scenario.path());
        }
    }
}

#[test]
fn mistakes_are_reported_with_file_line_and_cause() {
    let edits = [
        ("{ id: m1 }", "{ id: m1 ]"),
        ("name:", "title:"),
        ("steps:", "name: again\nsteps:"),
        ("[A-1]", "[]"),
        ("[A-1]", "[A-2]"),
        ("orders: event", "orders: topic"),
        ("handles: [orders]", "handles: [order]"),
        ("sends: [orders]", "sends: [orders], with: { backoff: 100 }"),
        ("sends: [orders]", "sends: [orders], with: { backof: 1s }"),
        ("from: worker", "from: workr"),
        ("{ id: m1 }", "{ id: m2 }"),
        ("{ id: m1 }", "{ id: m1, then: explode }"),
        ("{ id: m1 }", "{ id: m1, times: 0 }"),
        ("{ id: m1 }", "{ id: $id }"),
        ("{ id: m1 }", "{ id: m1 }\n    throughout: 1s"),
        ("{ id: m1 }", "{ id: m1 }\n    witin: 1s"),
        ("{ id: m1 }", "{ id: m1 }\n    checks: A-2"),
        ("steps:", "examples:\n  row: { unused: 1 }\nsteps:"),
        (
            "handle: { id: m1 }",
            "network: { node: worker, becomes: cut }",
        ),
        ("handle: { id: m1 }", "health: { node: worker }"),
        ("id: m1", "id: m3..1"),
        ("id: m1", "id: m1..4000000000"),
        ("id: m1", "id: m1..m3"),
        ("handle: { id: m1 }", "handle_all: { ids: [m1..2] }"),
        (
            "handle: { id: m1 }",
            "attempts: { id: m1..2, count: 0 }\n    throughout: 1s",
        ),
        ("orders, id: m1", "orders, id: m1, partition: 1"),
        (
            "sends: [orders]",
            "sends: [orders], with: { compression: gzpi }",
        ),
        (
            "handle: { id: m1 }",
            "tamper: { node: worker, channel: orders, id: m1, headers: { \":key\": b } }",
        ),
        (
            "handle: { id: m1 }",
            "waiting: { node: worker, channel: orders, ids: [m1], intact: true }",
        ),
        (
            "handle: { id: m1 }",
            "sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: occupied }",
        ),
        ("steps:", "partitions: 2\nsteps:"),
        ("sends: [orders]", "sends: [orders], per_replica: [other]"),
    ];
    let mut shown = Vec::new();
    for (from, to) in edits {
        shown.push(load_texts(README, &SCENARIO.replace(from, to)).unwrap_err());
    }
    let rows: String = (0..101).map(|row| format!("  row-{row}: {{}}\n")).collect();
    let repeats = "  - handle: { id: m1, times: 255 }\n".repeat(4);
    for too_long in [format!("examples:\n{rows}"), repeats] {
        shown.push(load_texts(README, &format!("{SCENARIO}{too_long}")).unwrap_err());
    }
    let more = |line: &str| format!("{README}{line}");
    for readme in [
        more("- **A-2** (MUST, `one`) Unchecked. *Why:* None."),
        more("- **A-1** (MUST, `one`) Again. *Why:* None."),
        more("- **A-2** (MAY, `one`) Vague. *Why:* None."),
    ] {
        shown.push(load_texts(&readme, SCENARIO).unwrap_err());
    }
    let two_profiles = more("- **A-2** (MUST, `two`) Other. *Why:* None.");
    shown.push(load_texts(&two_profiles, &SCENARIO.replace("A-1", "A-1, A-2")).unwrap_err());
    let (readme, scenario) = (README.as_bytes(), SCENARIO.as_bytes());
    let huge = vec![b'#'; 2 << 20];
    for files in [
        &[][..],
        &[("a/s.yaml", scenario)],
        &[("s.yaml", scenario)],
        &[("a/README.md", readme), ("a/s.yaml", b"name: caf\xe9")],
        &[("a/README.md", readme), ("a/s.yaml", &huge)],
        &[("a/README.md", readme), ("a/more/s.yaml", scenario)],
    ] {
        shown.push(load(files).unwrap_err());
    }
    insta::assert_snapshot!(shown.join("\n"));
}
