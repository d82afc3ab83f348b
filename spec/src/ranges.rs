//! Writes out ranges of messages: `m1..3` stands for `m1`, `m2` and `m3`.

use serde_json::{Map, Value};

const MOST: u32 = 500;

type Action = Map<String, Value>;

/// A range in a list becomes its members, and one in `id` makes an action for each.
pub(crate) fn expand(mut action: Action) -> Result<Vec<Action>, String> {
    let Some((name, Value::Object(fields))) = action.iter_mut().next() else {
        return Ok(vec![action]);
    };
    for key in ["ids", "failing"] {
        let Some(Value::Array(ids)) = fields.get_mut(key) else {
            continue;
        };
        for written in std::mem::take(ids) {
            ids.extend(members(&written)?);
            if ids.len() > MOST as usize {
                return Err(format!("`{key}` is over the limit of {MOST} messages"));
            }
        }
    }
    let Some(range) = fields.get("id") else {
        return Ok(vec![action]);
    };
    let for_one = |id| {
        let mut fields = fields.clone();
        fields["id"] = id;
        Map::from_iter([(name.clone(), fields.into())])
    };
    Ok(members(range)?.into_iter().map(for_one).collect())
}

fn members(id: &Value) -> Result<Vec<Value>, String> {
    let Some((first, last)) = id.as_str().and_then(|id| id.split_once("..")) else {
        return Ok(vec![id.clone()]);
    };
    let stem = first.trim_end_matches(|c: char| c.is_ascii_digit());
    match (first[stem.len()..].parse::<u32>(), last.parse::<u32>()) {
        (Ok(first), Ok(last)) if first < last && last - first < MOST => Ok((first..=last)
            .map(|n| format!("{stem}{n}").into())
            .collect()),
        _ => Err(format!(
            "{id} is not a range such as m1..9, of 2 to {MOST} messages"
        )),
    }
}
