//! `scot dashboard`.

mod access;
mod pages;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{ConnectInfo, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::ErrorKind;
use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Failure, Outcome};
use pages::{Source, Wanted, not_found};

const NO_PAGE: &str = "The dashboard has no page at this address.";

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

pub fn run(args: Args) -> Outcome {
    // A history must not be closed inside the runtime, so this function keeps the source.
    let source = Arc::new(Source { place: args.history.path()?, server: Default::default() });
    match source.open() {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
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
        let address = listener.local_addr().map_err(failed)?;
        let router = (["/", "/study", "/task", "/trial"].into_iter())
            .fold(Router::new(), |router, path| router.route(path, get(page)))
            .fallback(|| async { not_found(NO_PAGE) })
            .layer(middleware::from_fn_with_state((source.clone(), address.port()), guard))
            .with_state(source.clone());
        output::print(format_args!("http://{address}/"))?;
        let place = args.history.shown()?;
        output::note(format_args!(
            "Showing {place}. Open that address in a browser; Ctrl-C ends this."
        ));
        axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
            .await
            .map_err(failed)
    })
}

async fn guard(
    State((source, port)): State<(Arc<Source>, u16)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    if !host.is_some_and(access::is_own_host) {
        return (StatusCode::FORBIDDEN, "The dashboard answers only as 127.0.0.1 or localhost.")
            .into_response();
    }
    if access::is_stranger(peer, port, &source.place) {
        return (StatusCode::FORBIDDEN, "This history is private to another user.").into_response();
    }
    let mut response = next.run(request).await;
    let rules = [
        (header::CONTENT_SECURITY_POLICY, crate::report::policy(true) + "; frame-ancestors 'none'"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::CACHE_CONTROL, "no-store".into()),
    ];
    let rules = rules
        .into_iter()
        .filter_map(|(name, rule)| Some((name, HeaderValue::try_from(rule).ok()?)));
    response.headers_mut().extend(rules);
    response
}

async fn page(
    State(source): State<Arc<Source>>,
    wanted: Result<Query<Wanted>, QueryRejection>,
    headers: HeaderMap,
) -> Response {
    let Ok(Query(wanted)) = wanted else { return not_found(NO_PAGE) };
    let answer = move || source.answer(&wanted, headers.get(header::IF_NONE_MATCH));
    let answered = tokio::task::spawn_blocking(answer).await;
    answered.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
