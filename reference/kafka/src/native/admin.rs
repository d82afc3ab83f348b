//! Looking topics up and creating them, through a client that exists anyway.
//!
//! rdkafka does not give a topic's id. Its admin client has connections of its own, and nobody can
//! read its log or its errors.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::ptr;
use std::time::Duration;

use rdkafka::ClientContext;
use rdkafka::bindings as sys;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Owned, checked, millis, slice};

/// Tells a topic from an earlier one of the same name. It is zero before Kafka 2.8.
pub type TopicId = u128;

/// A topic that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub id: TopicId,
    pub partitions: usize,
}

/// The answer for each of `names`, in order. They must differ.
pub fn describe(
    client: &Client<impl ClientContext>,
    names: &[&str],
    patience: Duration,
) -> Result<Vec<Result<Sighting, Code>>, Code> {
    let owned: Vec<_> = names.iter().map(|n| c_text(n)).collect::<Result<_, _>>()?;
    let mut pointers: Vec<_> = owned.iter().map(|name| name.as_ptr()).collect();
    // SAFETY: the names are copied, and the descriptions are read while their event lasts.
    unsafe {
        let topics =
            sys::rd_kafka_TopicCollection_of_topic_names(pointers.as_mut_ptr(), pointers.len());
        let topics = Owned::new(topics, sys::rd_kafka_TopicCollection_destroy)?;
        let event = exchange(client, patience, |client, queue| {
            sys::rd_kafka_DescribeTopics(client, topics.pointer, ptr::null(), queue);
        })?;
        let result = sys::rd_kafka_event_DescribeTopics_result(event.pointer);
        let mut count = 0;
        let first = sys::rd_kafka_DescribeTopics_result_topics(result, &mut count);
        let descriptions = complete(slice(first, count), names.len())?;
        Ok(descriptions.iter().map(|&topic| sighting(topic)).collect())
    }
}

/// # Safety
///
/// `topic` is a live description.
unsafe fn sighting(topic: *const sys::rd_kafka_TopicDescription_t) -> Result<Sighting, Code> {
    // SAFETY: by this function's contract. A null error has the code for none.
    unsafe {
        let error = sys::rd_kafka_TopicDescription_error(topic);
        checked(sys::rd_kafka_error_code(error))?;
        let id = sys::rd_kafka_TopicDescription_topic_id(topic);
        let high = sys::rd_kafka_Uuid_most_significant_bits(id).cast_unsigned();
        let low = sys::rd_kafka_Uuid_least_significant_bits(id).cast_unsigned();
        let mut partitions = 0;
        sys::rd_kafka_TopicDescription_partitions(topic, &mut partitions);
        let id = u128::from(high) << 64 | u128::from(low);
        Ok(Sighting { id, partitions })
    }
}

pub struct NewTopic<'a> {
    pub name: &'a str,
    pub partitions: i32,
    /// -1 for the broker's default.
    pub replication_factor: i32,
    pub settings: BTreeMap<String, String>,
}

/// A topic that was not created, with the broker's words.
pub struct Refusal {
    pub code: Code,
    pub reason: String,
}

/// The answer for each of `topics`, in order.
pub fn create(
    client: &Client<impl ClientContext>,
    topics: &[NewTopic<'_>],
    patience: Duration,
) -> Result<Vec<Result<(), Refusal>>, Code> {
    let owned: Vec<_> = topics.iter().map(new_topic).collect::<Result<_, _>>()?;
    let mut pointers: Vec<_> = owned.iter().map(|topic| topic.pointer).collect();
    // SAFETY: the topics are copied, and the results are read while their event lasts.
    unsafe {
        let event = exchange(client, patience, |client, queue| {
            let (first, count) = (pointers.as_mut_ptr(), pointers.len());
            sys::rd_kafka_CreateTopics(client, first, count, ptr::null(), queue);
        })?;
        let result = sys::rd_kafka_event_CreateTopics_result(event.pointer);
        let mut count = 0;
        let first = sys::rd_kafka_CreateTopics_result_topics(result, &mut count);
        let outcome = |&topic: &*const sys::rd_kafka_topic_result_t| {
            checked(sys::rd_kafka_topic_result_error(topic)).map_err(|code| {
                let words = sys::rd_kafka_topic_result_error_string(topic);
                let reason = match words.is_null() {
                    true => code.to_string(),
                    false => CStr::from_ptr(words).to_string_lossy().into_owned(),
                };
                Refusal { code, reason }
            })
        };
        let results = complete(slice(first, count), topics.len())?;
        Ok(results.iter().map(outcome).collect())
    }
}

fn new_topic(topic: &NewTopic<'_>) -> Result<Owned<sys::rd_kafka_NewTopic_t>, Code> {
    let name = c_text(topic.name)?;
    let mut complaint = [0; 128];
    // SAFETY: every string is copied, and the buffer has the stated length.
    unsafe {
        let made = sys::rd_kafka_NewTopic_new(
            name.as_ptr(),
            topic.partitions,
            topic.replication_factor,
            complaint.as_mut_ptr(),
            complaint.len(),
        );
        let made = Owned::new(made, sys::rd_kafka_NewTopic_destroy)?;
        for (name, value) in &topic.settings {
            let (name, value) = (c_text(name)?, c_text(value)?);
            checked(sys::rd_kafka_NewTopic_set_config(
                made.pointer,
                name.as_ptr(),
                value.as_ptr(),
            ))?;
        }
        Ok(made)
    }
}

/// Waits for the result of a request, on a queue that has nothing else. A request that is given up
/// on ends by itself, at `socket.timeout.ms`.
fn exchange(
    client: &Client<impl ClientContext>,
    patience: Duration,
    request: impl FnOnce(*mut sys::rd_kafka_t, *mut sys::rd_kafka_queue_t),
) -> Result<Owned<sys::rd_kafka_event_t>, Code> {
    // SAFETY: the client outlives the queue, and the request holds its own reference to that.
    unsafe {
        let queue = sys::rd_kafka_queue_new(client.native_ptr());
        let queue = Owned::new(queue, sys::rd_kafka_queue_destroy)?;
        request(client.native_ptr(), queue.pointer);
        let event = sys::rd_kafka_queue_poll(queue.pointer, millis(patience));
        let event = Owned::new(event, sys::rd_kafka_event_destroy);
        let event = event.map_err(|_| Code::OperationTimedOut)?;
        checked(sys::rd_kafka_event_error(event.pointer))?;
        Ok(event)
    }
}

/// librdkafka leaves a gap for each topic that the broker did not mention.
fn complete<T>(results: &[*const T], asked: usize) -> Result<&[*const T], Code> {
    let whole = results.len() == asked && results.iter().all(|result| !result.is_null());
    whole.then_some(results).ok_or(Code::BadMessage)
}

fn c_text(text: &str) -> Result<CString, Code> {
    CString::new(text).map_err(|_| Code::InvalidArgument)
}
