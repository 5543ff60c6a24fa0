//! The Model Context Protocol on standard input and output. The only async code in the program.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        self, CallToolRequestParams, CallToolResponse, CallToolResult, ClientJsonRpcMessage, ContentBlock,
        Implementation, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
        ServerCapabilities, ServerConfig, ServerJsonRpcMessage, ToolAnnotations,
    },
    service::{RequestContext, ServerInitializeError},
    transport::{Transport, async_rw::AsyncRwTransport, io::stdio_pipes},
};
use serde_json::Value;

use super::{Act, Grant, Tool, catalog, toolbox::Toolbox};
use crate::{Context, Result, env::Environment, store::Store};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Serves a grant until the client hangs up or signals, then ends the commands that are still running.
pub fn serve(store: Store, grant: Grant, environment: Environment) -> Result<()> {
    let doing = || "Could not serve the tools";
    let toolbox = Arc::new(Toolbox::open(store, grant, environment)?);
    #[cfg(unix)]
    close_on_signal(Arc::downgrade(&toolbox)).context(doing)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context(doing)?;
    let served = runtime.block_on(async {
        let (input, output) = stdio_pipes();
        let line = Line { transport: AsyncRwTransport::new_server(input, output), toolbox: toolbox.clone() };
        match Server(toolbox.clone()).serve(line).await {
            Ok(service) => service.waiting().await.map(drop).context(doing),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context(doing),
        }
    });
    toolbox.close();
    // A read of standard input may never return.
    runtime.shutdown_background();
    served
}

/// Some clients signal without hanging up first, and so does the end of a session.
/// This outlives [`serve`], and must not keep the store from closing.
#[cfg(unix)]
fn close_on_signal(toolbox: std::sync::Weak<Toolbox>) -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let signal = signals.forever().next();
        toolbox.upgrade().inspect(|toolbox| toolbox.close());
        signal.map(signal_hook::low_level::emulate_default_handler)
    });
    Ok(())
}

/// Closes the toolbox at the end of input. rmcp would first give a wait five more seconds, which is
/// longer than clients allow before they kill us.
struct Line<T> {
    transport: T,
    toolbox: Arc<Toolbox>,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Line<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.transport.receive().await;
        if message.is_none() {
            let toolbox = self.toolbox.clone();
            // Awaited, or the process could exit while that thread is closing the store.
            let _ = tokio::task::spawn_blocking(move || toolbox.close()).await;
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}

struct Server(Arc<Toolbox>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("perseverance", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let grant = &self.0.desk.grant;
        let describe = |&tool: &Tool| {
            let schema = catalog::schema(tool).as_object().cloned().unwrap_or_default();
            let edits = tool.act() == Act::Edit;
            let hints = ToolAnnotations::new().read_only(!edits).destructive(edits).open_world(edits);
            model::Tool::new(tool.name(), catalog::description(tool, grant), schema).annotate(hints)
        };
        Ok(ListToolsResult::with_all_items(grant.tools.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let granted = &self.0.desk.grant.tools;
        let tool = *granted.iter().find(|tool| tool.name() == request.name).ok_or_else(|| {
            let names: Vec<_> = granted.iter().map(|tool| tool.name()).collect();
            let message = format!(
                "{} is not granted to this session. Its tools are {}.",
                request.name,
                names.join(", ")
            );
            ErrorData::invalid_params(message, None)
        })?;
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let cancel = Cancel { toolbox: self.0.clone(), cancelled: Arc::default() };
        let (toolbox, cancelled) = (self.0.clone(), cancel.cancelled.clone());
        let mut call = tokio::task::spawn_blocking(move || toolbox.call(tool, &arguments, cancelled));
        let reply = tokio::select! {
            reply = &mut call => reply,
            never = report_progress(&context) => match never {},
            () = context.ct.cancelled() => {
                drop(cancel);
                call.await
            }
        };
        // As text alone: a client that is given structured content too shows the model both.
        let content = |reply| {
            vec![ContentBlock::text(match reply {
                Value::String(text) => text,
                other => other.to_string(),
            })]
        };
        Ok(match reply.map_err(|panic| ErrorData::internal_error(panic.to_string(), None))? {
            Ok(reply) => CallToolResult::success(content(reply)),
            Err(refusal) => CallToolResult::error(content(refusal.into_reply())),
        }
        .into())
    }
}

/// In seconds waited. Most clients give up on a call that has been silent for a minute.
async fn report_progress(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let began = Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_EVERY).await;
        let progress = ProgressNotificationParam::new(token.clone(), began.elapsed().as_secs() as f64);
        // It fails only once the client has gone, which ends the call too.
        let _ = context.peer.notify_progress(progress).await;
    }
}

/// Ends a call when nobody awaits it any more.
struct Cancel {
    toolbox: Arc<Toolbox>,
    cancelled: Arc<AtomicBool>,
}

impl Drop for Cancel {
    fn drop(&mut self) {
        self.cancelled.store(true, SeqCst);
        self.toolbox.bell.ring();
    }
}
