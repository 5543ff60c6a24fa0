//! The Model Context Protocol on standard input and output. The only async code in the program.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde_json::Value;

use super::{Act, Grant, Tool, catalog, toolbox::Toolbox};
use crate::{Context, Result, env::Environment, store::Store};

/// Serves a grant until the client hangs up, then ends the commands that are still running.
pub fn serve(store: Store, grant: Grant, environment: Environment) -> Result<()> {
    let doing = || "Could not serve the tools";
    let toolbox = Arc::new(Toolbox::open(store, grant, environment)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context(doing)?;
    let served = runtime.block_on(async {
        match Server(toolbox.clone()).serve(rmcp::transport::io::stdio_pipes()).await {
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
        let tool = Tool::named(&request.name).filter(|tool| granted.contains(tool)).ok_or_else(|| {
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
