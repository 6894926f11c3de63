//! One attempt: a request, and its stream read to the end.

use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Method, RequestBuilder, Response, Url, redirect};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use crate::capabilities::Description;
use crate::providers::Dialect;
use crate::secret::Secrets;
use crate::web::{self, causes};
use crate::wire::{self, End, Flow, Lookup, PartialReply, Reader, Request, WireFormat};
use crate::{
    BaseUrl, Fault, FaultKind, Progress, Protocol, RetryPolicy, Settings, SetupError, hosts, terms,
};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(20);
const LARGEST_ERROR: usize = 64 << 10;
const LARGEST_LOOKUP: usize = 16 << 20;
const MOST_REDIRECTS: usize = 5;

/// A server, and the key to it.
pub(crate) struct Endpoint {
    http: reqwest::Client,
    base: BaseUrl,
    pub protocol: Protocol,
    pub secrets: Secrets,
}

impl Endpoint {
    pub fn new(
        base: BaseUrl,
        protocol: Protocol,
        secrets: Secrets,
    ) -> Result<Endpoint, SetupError> {
        let http =
            web::client(&base.join(None, "")).redirect(redirect::Policy::custom(same_origin));
        let http = http.build().map_err(|error| SetupError::Tls(causes(error)))?;
        Ok(Endpoint { http, base, protocol, secrets })
    }

    fn request(&self, method: Method, url: Url, settings: &Settings) -> RequestBuilder {
        let mut headers =
            wire::of(self.protocol, false).headers(self.secrets.key.as_deref(), settings);
        // A request has one such header, and a login in the URL becomes it.
        headers.retain(|header| header.0 != "authorization" || !url.authority().contains('@'));
        headers.into_iter().fold(self.http.request(method, url), |request, (name, value)| {
            let mut value = HeaderValue::try_from(value).expect("a key is printable ASCII");
            value.set_sensitive(true);
            request.header(name, value)
        })
    }

    /// What the server says of the model, if anything. An error means that asking again might help.
    pub async fn look_up(
        &self,
        wire: &dyn WireFormat,
        settings: &Settings,
    ) -> Result<Description, Fault> {
        let is_router =
            settings.dialect() == Dialect::OpenRouter && self.protocol != Protocol::Decisions;
        let endpoints = format!("models/{}/endpoints", hosts::without_route(&settings.model));
        let of_router =
            is_router.then(|| Lookup { url: self.base.join(None, &endpoints), body: None });
        let Some(Lookup { url, body: question }) =
            of_router.or_else(|| wire.lookup(&self.base, settings))
        else {
            return Ok(Description::default());
        };
        let request = match question {
            Some(question) => self.post(url, &question, settings),
            None => self.request(Method::GET, url, settings),
        };
        let response =
            request.timeout(LOOKUP_TIMEOUT).send().await.map_err(|it| self.unsent(it))?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let answer: Value = match status {
            200 => {
                let broken = |error| Fault::new(FaultKind::Stream, error);
                let text = body(response, LARGEST_LOOKUP).await.map_err(broken)?;
                serde_json::from_str(&text).unwrap_or_default()
            }
            408 | 429 | 500 | 502.. => {
                let text = body(response, LARGEST_ERROR).await.unwrap_or_default();
                return Err(Fault::from_response(status, &headers, &text));
            }
            _ => Value::Null,
        };
        let mut description = wire.description(&answer);
        description.maximum.take_if(|tokens| *tokens == 0);
        let endpoints = answer["data"]["endpoints"].as_array().filter(|_| is_router);
        description.hosts = endpoints.map_or_else(Vec::new, |endpoints| hosts::ranked(endpoints));
        Ok(description)
    }

    fn post(&self, url: Url, body: &Value, settings: &Settings) -> RequestBuilder {
        let post = self.request(Method::POST, url, settings);
        post.header(CONTENT_TYPE, "application/json").body(body.to_string())
    }

    fn unsent(&self, error: reqwest::Error) -> Fault {
        let kind = if error.is_connect() { FaultKind::Unreachable } else { FaultKind::Stream };
        Fault::new(kind, format!("{}: {}", self.base, causes(error)))
    }

    /// Makes one attempt. A failure is the partial reply's `end`, so that its tokens still count.
    pub async fn attempt(
        &self,
        request: &Request<'_>,
        policy: &RetryPolicy,
        progress: &mut impl FnMut(Progress<'_>),
    ) -> PartialReply {
        let (started, settings) = (Instant::now(), &request.settings);
        let wire = wire::of(self.protocol, request.context.is_some());
        let mut body = wire.body(request);
        if let Some(host) = &request.host {
            body["provider"] = host.preference();
        }
        let post = self.post(wire.url(&self.base, settings), &body, settings);
        let mut partial = match self.open(post, policy.idle).await {
            Ok(response) => self.read(Reader::new(wire), response, policy, started, progress).await,
            Err(fault) => PartialReply { end: End::Failed(fault), ..PartialReply::default() },
        };
        partial.reply.seconds = started.elapsed().as_secs_f64();
        partial.reply.terms.parameters = terms::parameters(&body);
        partial.mask(&self.secrets);
        partial
    }

    async fn open(&self, post: RequestBuilder, idle: Duration) -> Result<Response, Fault> {
        let Endpoint { base, protocol, .. } = self;
        let sent = timeout(idle, post.header(ACCEPT, "text/event-stream").send()).await;
        let response = sent.map_err(|_| silence(idle))?.map_err(|error| self.unsent(error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let is_page =
            headers.get(CONTENT_TYPE).is_some_and(|it| it.as_ref().starts_with(b"text/html"));
        if status.is_success() && !is_page {
            return Ok(response);
        }
        let text = timeout(LOOKUP_TIMEOUT, body(response, LARGEST_ERROR)).await;
        let text = text.ok().and_then(Result::ok).unwrap_or_default();
        let mut fault = Fault::from_response(status.as_u16(), &headers, &text);
        if status.is_success() {
            let message = format!("{base} answered with a web page; check --base-url");
            fault = Fault::new(FaultKind::Rejected, message);
        } else if status.is_redirection() {
            let target = headers.get(LOCATION).and_then(|to| to.to_str().ok()?.parse().ok());
            let target = target.as_ref().map_or("elsewhere".to_owned(), BaseUrl::to_string);
            fault.message = format!(
                "{base} redirects to {target}, where the key is not sent; \
                 if you trust that server, give it as --base-url"
            );
        } else if matches!(status.as_u16(), 404 | 405) {
            fault.message +=
                &format!("; check the model's name, and that {base} speaks {protocol}");
        } else if fault.kind == FaultKind::BadKey {
            fault.message += &match &self.secrets.variable {
                Some(variable) => format!("; check {variable}"),
                None => "; no key was sent, so name its variable with --api-key-env".to_owned(),
            };
        }
        Err(fault)
    }

    async fn read(
        &self,
        mut reader: Reader,
        mut response: Response,
        retry_policy: &RetryPolicy,
        started: Instant,
        progress: &mut impl FnMut(Progress<'_>),
    ) -> PartialReply {
        let mut bytes = 0;
        let mut deadline = started + retry_policy.longest_reply;
        let broken = loop {
            // Any byte at all, a keep-alive too, restarts the idle timer.
            let wait = retry_policy.idle.min(deadline.saturating_duration_since(Instant::now()));
            let chunk = match timeout(wait, response.chunk()).await {
                Ok(Ok(Some(chunk))) if !wait.is_zero() => chunk,
                Ok(Ok(None)) => break None,
                Ok(Err(error)) => break Some(Fault::new(FaultKind::Stream, causes(error))),
                Err(_) if wait == retry_policy.idle => break Some(silence(retry_policy.idle)),
                _ => {
                    let message =
                        format!("it was not finished after {:?}", retry_policy.longest_reply);
                    break Some(Fault::timeout(message));
                }
            };
            bytes += chunk.len();
            if bytes > retry_policy.largest_reply {
                let message = format!("it is larger than {} bytes", retry_policy.largest_reply);
                break Some(Fault { retry: false, ..Fault::new(FaultKind::Stream, message) });
            }
            let flow = reader.push(&chunk);
            reader.partial.progress.report(&self.secrets, progress);
            match flow {
                Flow::More => {}
                Flow::Linger(grace) => deadline = deadline.min(Instant::now() + grace),
                Flow::Done => break None,
            }
        };
        reader.finish(broken)
    }
}

/// Follows a redirect only if it keeps the request as it is and stays on the same server.
fn same_origin(attempt: redirect::Attempt) -> redirect::Action {
    let stays = attempt.previous().iter().all(|from| from.origin() == attempt.url().origin());
    let keeps_body = matches!(attempt.status().as_u16(), 307 | 308);
    if stays && keeps_body && attempt.previous().len() <= MOST_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// The body, up to `limit`. Part of an error is worth having, but part of an answer is not.
async fn body(mut response: Response, limit: usize) -> Result<String, String> {
    let mut bytes = Vec::new();
    while bytes.len() < limit {
        match response.chunk().await {
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
            Err(error) if response.status().is_success() => return Err(causes(error)),
            _ => break,
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn silence(idle: Duration) -> Fault {
    Fault::timeout(format!("nothing arrived for {idle:?}"))
}
