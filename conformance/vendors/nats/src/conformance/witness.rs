//! Reads and damages queues as an operator would. It shares only the format with the transport.
//!
//! A queue is a stream and one of its consumers. Dead letters have none until the witness makes it.

use async_nats::{Client, ConnectOptions, HeaderMap, Message, StatusCode};
use busproof::transport::async_trait;
use busproof_kit::harness::QueueAddress;
use busproof_kit::witness::{Membership, QueueWitness, RawMessage, Replies, WitnessError};
use busproof_kit::{Change, Damage};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{NatsOptions, format};

type Result<T> = std::result::Result<T, WitnessError>;

const TIME_TO_LIVE: &str = "Nats-TTL";

pub struct Witness {
    options: NatsOptions,
    client: OnceCell<Client>,
}

impl Witness {
    pub fn new(options: NatsOptions) -> Self {
        let client = OnceCell::new();
        Self { options, client }
    }

    async fn client(&self) -> Result<&Client> {
        let connect = || {
            let options = match self.options.login.clone() {
                Some((user, password)) => ConnectOptions::with_user_and_password(user, password),
                None => ConnectOptions::new(),
            };
            options.connect(&self.options.server)
        };
        Ok(self.client.get_or_try_init(connect).await?)
    }

    /// Calls JetStream. The answer is null if the stream or consumer does not exist.
    async fn api(&self, call: String, body: Option<Value>) -> Result<Value> {
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        let (client, subject) = (self.client().await?, format!("$JS.API.{call}"));
        outcome(&client.request(subject, body.into()).await?)
    }

    async fn stream(&self, verb: &str, queue: &QueueAddress, body: Option<Value>) -> Result<Value> {
        let call = format!("STREAM.{verb}.{}", queue.name);
        self.api(call, body).await
    }

    async fn consumer(&self, verb: &str, queue: &QueueAddress) -> Result<Value> {
        let call = format!("CONSUMER.{verb}.{}", path(queue));
        self.api(call, None).await
    }

    async fn add_consumer(&self, queue: &QueueAddress, pushes_to: Option<&str>) -> Result<Value> {
        let config = json!({
            "durable_name": consumer(queue), "ack_policy": "explicit", "deliver_subject": pushes_to,
        });
        let call = format!("CONSUMER.DURABLE.CREATE.{}", path(queue));
        let request = json!({ "stream_name": queue.name, "config": config });
        self.api(call, Some(request)).await
    }

    async fn reconfigure(&self, queue: &QueueAddress, setting: &str, value: Value) -> Result<()> {
        let mut config = self.stream("INFO", queue, None).await?["config"].take();
        config[setting] = value;
        self.stream("UPDATE", queue, Some(config)).await.map(drop)
    }

    /// Pulls all that the server would hand out now, and then tells it `word` of each.
    async fn pull(&self, queue: &QueueAddress, info: &Value, word: &str) -> Result<Vec<Message>> {
        let most = number(&info["num_pending"]) + number(&info["num_ack_pending"]);
        let (client, mut messages) = (self.client().await?, Vec::new());
        if most == 0 || info["config"]["deliver_subject"].is_string() {
            return Ok(messages);
        }
        let address = client.new_inbox();
        let mut inbox = client.subscribe(address.clone()).await?.take(most as usize);
        let subject = format!("$JS.API.CONSUMER.MSG.NEXT.{}", path(queue));
        let pull = json!({ "batch": most, "no_wait": true }).to_string();
        let asked = client.publish_with_reply(subject, address, pull.into());
        asked.await?;
        while let Some(message) = inbox.next().await {
            match message.status {
                None => messages.push(message),
                Some(StatusCode::NOT_FOUND | StatusCode::TIMEOUT) => break,
                Some(status) => return Err(format!("a pull got {status}").into()),
            }
        }
        for subject in messages.iter().filter_map(|message| message.reply.clone()) {
            client.request(subject, word.to_owned().into()).await?;
        }
        Ok(messages)
    }
}

fn consumer(queue: &QueueAddress) -> &str {
    queue.group.as_deref().unwrap_or("operator")
}

fn path(queue: &QueueAddress) -> String {
    format!("{}.{}", queue.name, consumer(queue))
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn outcome(answer: &Message) -> Result<Value> {
    let answer: Value = serde_json::from_slice(&answer.payload)?;
    match answer.get("error") {
        None => Ok(answer),
        Some(error) if error["code"] == 404 => Ok(Value::Null),
        Some(error) => Err(error.to_string().into()),
    }
}

fn headers(message: &RawMessage) -> Result<HeaderMap> {
    let headers = message.headers.clone().into_iter();
    let own = headers.filter(|(name, _)| !name.starts_with(':'));
    Ok(format::write(&own.collect())?)
}

#[async_trait]
impl QueueWitness for Witness {
    async fn count(&self, queue: &QueueAddress) -> Result<u64> {
        if queue.group.is_none() {
            let info = self.stream("INFO", queue, None).await?;
            return Ok(number(&info["state"]["messages"]));
        }
        let info = self.consumer("INFO", queue).await?;
        match number(&info["num_ack_pending"]) {
            0 => Ok(number(&info["num_pending"])),
            // That figure includes released messages and expired leases. Only a pull tells them
            // from those that are held.
            _ => Ok(self.pull(queue, &info, "-NAK").await?.len() as u64),
        }
    }

    /// The server knows only open pulls, of which a subscriber with room has one.
    async fn consumers(&self, queue: &QueueAddress) -> Result<Membership> {
        let info = self.consumer("INFO", queue).await?;
        Ok(Membership::of(number(&info["num_waiting"])))
    }

    async fn take(&self, queue: &QueueAddress) -> Result<Vec<RawMessage>> {
        let info = match queue.group {
            Some(_) => self.consumer("INFO", queue).await?,
            None => self.add_consumer(queue, None).await?,
        };
        let stream = self.stream("INFO", queue, None).await?;
        let all_expire = number(&stream["config"]["max_age"]) > 0;
        let read = |message: &Message| {
            let mut raw = RawMessage::from(format::read(message));
            let headers = raw.headers.into_iter();
            raw.headers = headers.map(|(k, v)| (k.to_lowercase(), v)).collect();
            let own = message.headers.as_ref().and_then(|h| h.get(TIME_TO_LIVE));
            if all_expire || own.is_some() {
                raw.headers.insert(":expiration".into(), "set".into());
            }
            raw
        };
        let messages = self.pull(queue, &info, "+ACK").await?;
        Ok(messages.iter().map(read).collect())
    }

    async fn put(&self, queue: &QueueAddress, message: RawMessage, change: Change) -> Result<()> {
        let mut headers = headers(&message)?;
        match change {
            Change::Expiring => {
                self.reconfigure(queue, "allow_msg_ttl", true.into())
                    .await?;
                headers.insert(TIME_TO_LIVE, "1h");
            }
            Change::OddHeaders => {
                headers.insert("x-bytes", "%FF%00%FE%");
                headers.append("x-twice", "1");
                headers.append("x-twice", "2");
            }
            _ => {}
        }
        if change != Change::Bare {
            headers.insert(format::ONLY_FOR, consumer(queue));
        }
        let client = self.client().await?;
        let stored = client.request_with_headers(queue.name.clone(), headers, message.body);
        outcome(&stored.await?).map(drop)
    }

    async fn listen(&self, _: Option<&str>, channel: &str) -> Result<Replies> {
        let subject = format::name(&[&self.options.prefix, channel]);
        let replies = self.client().await?.subscribe(subject).await?;
        // Any answer shows that the server has the subscription.
        self.api("INFO".to_owned(), None).await?;
        Ok(replies.map(|reply| Ok(format::read(&reply).into())).boxed())
    }

    async fn publish(&self, _: Option<&str>, channel: &str, message: RawMessage) -> Result<()> {
        let subject = format::name(&[&self.options.prefix, channel]);
        let (client, headers) = (self.client().await?, headers(&message)?);
        let sent = client.publish_with_headers(subject, headers, message.body);
        sent.await?;
        self.api("INFO".to_owned(), None).await.map(drop)
    }

    async fn sabotage(
        &self,
        queue: &QueueAddress,
        damage: Damage,
        _: Option<(&str, &str)>,
    ) -> Result<()> {
        match (damage, &queue.group) {
            (Damage::Missing, _) => self.stream("DELETE", queue, None).await.map(drop),
            (Damage::Unusable, None) => {
                self.stream("DELETE", queue, None).await?;
                let full = json!({ "name": queue.name, "max_bytes": 1, "discard": "new" });
                self.stream("CREATE", queue, Some(full)).await.map(drop)
            }
            // Full, and with a consumer that cannot be turned into one for pulls.
            (Damage::Unusable, Some(_)) => {
                self.reconfigure(queue, "max_bytes", 1.into()).await?;
                self.consumer("DELETE", queue).await?;
                self.add_consumer(queue, Some("nowhere")).await.map(drop)
            }
            _ => Err(format!("NATS has nothing like {damage:?}").into()),
        }
    }

    async fn clean_up(&self, queues: &[&QueueAddress], _: &[&str]) -> Result<()> {
        for queue in queues {
            self.stream("DELETE", queue, None).await?;
        }
        Ok(())
    }
}
