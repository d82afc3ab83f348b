//! What each crate must never depend on. See docs/architecture.md for why.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};

static WORKSPACE: LazyLock<Metadata> =
    LazyLock::new(|| MetadataCommand::new().no_deps().exec().unwrap());

fn members_under(folder: &str) -> Vec<&'static Package> {
    let folder = WORKSPACE.workspace_root.join(folder);
    let members = WORKSPACE.packages.iter();
    let members: Vec<_> = members
        .filter(|member| member.manifest_path.starts_with(&folder))
        .collect();
    assert!(!members.is_empty(), "nothing is in {folder}");
    members
}

fn names_under(folder: &str) -> BTreeSet<&'static str> {
    members_under(folder)
        .iter()
        .map(|member| member.name.as_str())
        .collect()
}

/// What it depends on outside tests, directly or through other members.
fn dependencies(package: &'static Package) -> BTreeSet<&'static str> {
    let direct = package
        .dependencies
        .iter()
        .filter(|d| d.kind != DependencyKind::Development);
    let mut all = BTreeSet::new();
    for dependency in direct {
        all.insert(dependency.name.as_str());
        let member = WORKSPACE
            .packages
            .iter()
            .find(|member| *member.name == dependency.name);
        all.extend(member.into_iter().flat_map(dependencies));
    }
    all
}

#[test]
fn the_judge_shares_only_the_wire_with_what_it_judges() {
    let suite = dependencies(members_under("conformance/suite")[0]);
    assert_eq!(&suite & &names_under("reference"), ["busproof-wire"].into());
}

#[test]
fn the_reference_knows_nothing_of_the_suite() {
    let testing = &(&names_under("conformance") | &names_under("spec")) | &names_under("fixtures");
    for package in members_under("reference") {
        assert_eq!(
            &dependencies(package) & &testing,
            [].into(),
            "{}",
            package.name
        );
    }
}

#[test]
fn no_transport_depends_on_another() {
    let core = BTreeSet::from([
        "busproof",
        "busproof-http",
        "busproof-macros",
        "busproof-wire",
    ]);
    let examples = names_under("reference/examples");
    let beyond_core = &names_under("reference") - &core;
    for package in members_under("reference") {
        let forbidden = match examples.contains(package.name.as_str()) {
            true => &examples,
            false => &beyond_core,
        };
        assert_eq!(
            &dependencies(package) & forbidden,
            [].into(),
            "{}",
            package.name
        );
    }
}

#[test]
fn a_transport_has_its_protocol_library_to_itself() {
    let libraries = [
        ("lapin", "busproof-rabbitmq"),
        ("rdkafka", "busproof-kafka"),
        ("rmcp", "busproof-mcp"),
        ("tonic", "busproof-grpc"),
        ("zeromq", "busproof-zeromq"),
    ];
    let examples = names_under("reference/examples");
    for (library, transport) in libraries {
        let users = members_under("reference")
            .into_iter()
            .filter(|package| dependencies(package).contains(library))
            .map(|package| package.name.as_str());
        assert_eq!(
            &BTreeSet::from_iter(users) - &examples,
            [transport].into(),
            "{library}"
        );
    }
}

#[test]
fn broker_clients_are_optional_in_the_suite_and_the_fixtures() {
    let packages = [
        members_under("conformance/suite"),
        members_under("fixtures"),
    ]
    .concat();
    for package in packages {
        for name in ["kafka-protocol", "lapin"] {
            let client = package.dependencies.iter().find(|d| d.name == name);
            assert!(
                client.is_some_and(|client| client.optional),
                "{name} in {}",
                package.name
            );
        }
        assert!(
            !dependencies(package).contains("rdkafka"),
            "{}",
            package.name
        );
    }
}
