//! `scot dashboard`.

use std::net::Ipv4Addr;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;

use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Failure, Outcome};
use crate::report::studies;
use crate::{ErrorKind, History};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; frame-ancestors 'none'";

/// Serve the studies, tasks and reports to this machine's browser, following a running search
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot dashboard
  scot dashboard --port 9000 --history postgresql://ann@db.example.com/tuning")]
pub struct Args {
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, default_value_t = 8765)]
    port: u16,
    #[command(flatten)]
    history: HistoryOption,
}

#[derive(Deserialize)]
struct Wanted {
    study: Option<String>,
    task: Option<String>,
    page: Option<usize>,
}

pub fn run(args: Args) -> Outcome {
    let history = args.history.open_existing()?;
    let script = || async {
        ([(header::CONTENT_TYPE, "text/javascript")], include_str!("../../templates/follow.js"))
    };
    let pages = ["/", "/study", "/task"]
        .into_iter()
        .fold(Router::new(), |router, path| router.route(path, get(page)));
    // A history must not be closed inside the runtime, so this function keeps a clone.
    let router = pages
        .route("/follow.js", get(script))
        .layer(middleware::from_fn(guard))
        .with_state(history.clone());
    let failed = |cause| {
        Failure::Failed(format!(
            "cannot serve on port {}: {cause}; choose another with --port",
            args.port
        ))
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(4).build();
    runtime.map_err(failed)?.block_on(async {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, args.port))
            .await
            .map_err(failed)?;
        output::print(format_args!("http://{}/", listener.local_addr().map_err(failed)?))?;
        output::note(format_args!(
            "Showing {history}. Open that address in a browser; Ctrl-C ends this."
        ));
        axum::serve(listener, router).await.map_err(failed)
    })
}

/// Another Host is a page from elsewhere whose name has been pointed at this machine.
async fn guard(request: Request, next: Next) -> Response {
    let host =
        request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // Any port will do, since a tunnel may change it.
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    if name != "127.0.0.1" && !name.eq_ignore_ascii_case("localhost") {
        return (StatusCode::FORBIDDEN, "The dashboard answers only as 127.0.0.1 or localhost.")
            .into_response();
    }
    let mut response = next.run(request).await;
    let rules = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(rules.map(|(name, rule)| (name, HeaderValue::from_static(rule))));
    response
}

async fn page(
    State(history): State<History>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Response {
    let answer = move || {
        let stamp = format!("\"{}\"", history.read(|store| store.stamp(wanted.study.as_deref()))?);
        if headers.get(header::IF_NONE_MATCH).is_some_and(|known| *known == stamp) {
            return Ok(StatusCode::NOT_MODIFIED.into_response());
        }
        let html = match &wanted.study {
            None => studies::render(&history)?,
            Some(study) => super::report::of(&history, study, wanted.task.as_deref())?
                .live(wanted.page.unwrap_or(1))
                .html()?,
        };
        Ok::<_, crate::Error>(([(header::ETAG, stamp)], Html(html)).into_response())
    };
    match tokio::task::spawn_blocking(answer).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
            (StatusCode::NOT_FOUND, error.to_string()).into_response()
        }
        Ok(Err(error)) => (StatusCode::SERVICE_UNAVAILABLE, error.to_string()).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
