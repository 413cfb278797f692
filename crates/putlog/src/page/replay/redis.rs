use std::{pin::pin, time::Duration};

use axum::http::{HeaderName, HeaderValue, StatusCode};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use redis::{
    AsyncCommands, Client, ExistenceCheck, RedisResult, SetExpiry, SetOptions,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use tokio::{
    sync::OnceCell,
    time::{sleep, timeout},
};

use super::{Key, LIFETIME, Reply, refuse};
use crate::tool::{Code, Error, Mistake};

const POLL: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(5);

/// The writes of every process. An entry is empty while its write is in flight, and then holds the reply.
pub(super) struct Redis {
    client: Client,
    connection: OnceCell<ConnectionManager>,
}

/// A reply's status, headers, wholeness, and body in base64.
type Stored = (u16, Vec<(String, Vec<u8>)>, bool, String);

impl Redis {
    pub fn new(url: &str) -> Result<Self, Mistake> {
        // The URL may hold a password, so it is not repeated.
        let client = Client::open(url).map_err(|fault| {
            Mistake::new(format!("the Redis URL can't be used: {fault}")).hint("Write redis://host:6379.")
        })?;
        Ok(Self { client, connection: OnceCell::new() })
    }

    pub async fn once(&self, key: Key, handler: impl Future<Output = Reply>) -> Reply {
        let key = format!("putlog:write:{}", BASE64_URL_SAFE_NO_PAD.encode(key.0));
        match self.claim_or_wait(&key, handler).await {
            Ok(reply) => reply,
            // Another process may have run this write, so running it here could be the second time.
            Err(fault) => {
                tracing::error!(%fault, "Redis is unavailable, so a write was not started");
                let error = Error::new(Code::Unavailable, "Writes are unavailable.").hint("Try again shortly.");
                Reply::record(refuse((StatusCode::SERVICE_UNAVAILABLE, error))).await
            }
        }
    }

    async fn claim_or_wait(&self, key: &str, handler: impl Future<Output = Reply>) -> RedisResult<Reply> {
        let mut redis = self.connection().await?;
        let claim = SetOptions::default().conditional_set(ExistenceCheck::NX);
        if redis.set_options(key, "", claim.with_expiration(SetExpiry::EX(LIFETIME.as_secs()))).await? {
            return Ok(run(redis, key, handler).await);
        }
        loop {
            match redis.get::<_, Option<Vec<u8>>>(key).await? {
                Some(stored) if stored.is_empty() => sleep(POLL).await,
                // An entry that ends without a reply belonged to a process that died, perhaps after its commit.
                stored => return Ok(stored.and_then(decode).unwrap_or(Reply::empty(StatusCode::BAD_GATEWAY))),
            }
        }
    }

    async fn connection(&self) -> RedisResult<ConnectionManager> {
        let config = ConnectionManagerConfig::new().set_number_of_retries(1);
        let config = config.set_connection_timeout(Some(PATIENCE)).set_response_timeout(Some(PATIENCE));
        let connect = || ConnectionManager::new_with_config(self.client.clone(), config);
        let mut redis = self.connection.get_or_try_init(connect).await?.clone();
        // The first command after a restart or an idle timeout fails and reconnects. A claim can't be retried.
        let _: RedisResult<()> = redis.ping().await;
        Ok(redis)
    }
}

async fn run(mut redis: ConnectionManager, key: &str, handler: impl Future<Output = Reply>) -> Reply {
    let report = |result: RedisResult<()>| {
        result.unwrap_or_else(|fault| tracing::error!(%fault, "a write could not be recorded in Redis"));
    };
    let mut handler = pin!(handler);
    let reply = loop {
        match timeout(LIFETIME / 4, &mut handler).await {
            Ok(reply) => break reply,
            Err(_) => report(redis.expire(key, LIFETIME.as_secs() as i64).await),
        }
    };
    report(redis.set_ex(key, encode(&reply), LIFETIME.as_secs()).await);
    reply
}

fn encode(reply: &Reply) -> String {
    let headers = reply.headers.iter().map(|(name, value)| (name.to_string(), value.as_bytes().to_vec())).collect();
    let stored: Stored = (reply.status.as_u16(), headers, reply.is_whole, BASE64_URL_SAFE_NO_PAD.encode(&reply.body));
    serde_json::json!(stored).to_string()
}

fn decode(stored: Vec<u8>) -> Option<Reply> {
    let (status, headers, is_whole, body): Stored = serde_json::from_slice(&stored).ok()?;
    let header = |(name, value)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    Some(Reply {
        status: StatusCode::from_u16(status).ok()?,
        headers: headers.into_iter().map(header).collect::<Option<_>>()?,
        body: BASE64_URL_SAFE_NO_PAD.decode(body).ok()?.into(),
        is_whole,
    })
}
