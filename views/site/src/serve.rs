//! The site over HTTP. Each request reads the home afresh, but for what is cached while it is unchanged.

use std::{
    net::{IpAddr, TcpListener},
    path::{Path, PathBuf},
    sync::Arc,
};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header, uri::Authority},
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::json;

use crate::{
    Error,
    cache::Caches,
    site::{Mode, Site},
    templates::POLICY,
};

/// How many pages are made at once. Further requests wait.
const WORKERS: usize = 4;

struct Server {
    home: PathBuf,
    caches: Arc<Caches>,
    loopback: bool,
    on_error: fn(&Error),
}

/// Serves the home at `home` until the process ends. `on_error` is told of each page that fails.
pub fn serve(listener: TcpListener, home: &Path, on_error: fn(&Error)) -> Result<(), Error> {
    let loopback = listener.local_addr()?.ip().is_loopback();
    let server =
        Arc::new(Server { home: home.to_owned(), caches: Arc::default(), loopback, on_error });
    let router = Router::new().fallback(get(answer)).with_state(server);
    listener.set_nonblocking(true)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.max_blocking_threads(WORKERS).enable_all().build()?;
    Ok(runtime.block_on(async {
        axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
    })?)
}

async fn answer(State(server): State<Arc<Server>>, uri: Uri, headers: HeaderMap) -> Response {
    if server.loopback && !names_this_machine(&headers) {
        let why = "Open this site as localhost or by its IP address.";
        return respond(StatusCode::FORBIDDEN, "txt", why.into());
    }
    let made = tokio::task::spawn_blocking(move || server.page(&uri)).await;
    made.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// Whether the `Host` header is `localhost` or an IP address. Without this check any web page could
/// read the site, by pointing a name of its own at loopback.
fn names_this_machine(headers: &HeaderMap) -> bool {
    let authority =
        headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    authority.is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
    })
}

impl Server {
    fn page(&self, uri: &Uri) -> Response {
        let path = Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty());
        let (path, query) = (path.unwrap_or("index.html"), uri.query().unwrap_or_default());
        let open = || Site::open(&self.home, Mode::Served, Arc::clone(&self.caches));
        let extension = path.rsplit('.').next().unwrap_or_default();
        let error = match open().and_then(|site| site.get(path, query)) {
            Ok(body) => return respond(StatusCode::OK, extension, body),
            Err(error) => error,
        };
        let status = match error {
            Error::NotFound
            | Error::Store(store::Error::NoGame(_) | store::Error::NoEngine { .. }) => {
                StatusCode::NOT_FOUND
            }
            Error::Query(_) => StatusCode::BAD_REQUEST,
            _ => {
                (self.on_error)(&error);
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        let page = json!({"title": status.canonical_reason(), "message": error.to_string()});
        let root = "../".repeat(path.matches('/').count());
        let unreadable = "The home cannot be read. The server's terminal says why.";
        match open().and_then(|site| site.render("error.html", &root, page)) {
            Ok(body) => respond(status, "html", body),
            Err(_) => respond(status, "txt", unreadable.into()),
        }
    }
}

fn respond(status: StatusCode, extension: &str, body: Vec<u8>) -> Response {
    let kind = match extension {
        "html" => "text/html",
        "css" => "text/css",
        "js" => "text/javascript",
        "svg" => "image/svg+xml",
        "json" => "application/json",
        "csv" => "text/csv",
        "pgn" => "application/x-chess-pgn",
        _ => "text/plain",
    };
    let headers = [
        (header::CONTENT_TYPE, format!("{kind}; charset=utf-8")),
        (header::CONTENT_SECURITY_POLICY, format!("{POLICY}; frame-ancestors 'none'")),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (header::CACHE_CONTROL, "no-cache".to_owned()),
    ];
    (status, headers, body).into_response()
}
