//! Serves an edition's prompt and tools over the Model Context Protocol, on stdin and stdout.
//!
//! A server sees calls and not turns, so it cannot hold a model to the edition's turns. It therefore
//! makes no run, and what is written through it never becomes an entry.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use brief::Edition;
use harness::OutsideFolder;
use llm::{ToolCall, ToolFault};
use records::{Backend, Digest, StopFlag};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
        GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation,
        ListPromptsResult, ListToolsResult, PaginatedRequestParams, Prompt, PromptMessage, Role,
        ServerCapabilities, ServerConfig, Tool, object,
    },
    service::{RequestContext, ServerInitializeError},
};
use sandbox::Jail;
use sparring::JailedSparring;
use tokio::{runtime, sync::Mutex, task};

const PROMPT: &str = "brief";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error("cannot use {}: {cause}", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error("cannot serve MCP: {0}")]
    Serving(String),
}

/// Where the state of `folder` is kept unless the user says. A new folder in the place of an old one
/// gets a new state. The folder is created if need be.
pub fn default_state(folder: &Path) -> Result<PathBuf, Error> {
    let identify = || {
        fs::create_dir_all(folder)?;
        let (path, file) = (folder.canonicalize()?, folder.metadata()?);
        Ok(Digest::of(format!("{:?}", (path, file.ino(), file.created().ok()))))
    };
    let name = identify().map_err(|cause| Error::Folder { path: folder.to_owned(), cause })?;
    Ok(sandbox::cache_folder()?.join("mcp").join(format!("{name:.16}")))
}

/// Answers a client until it closes stdin.
pub fn serve(edition: &'static Edition, jail: Jail, folder: OutsideFolder) -> Result<(), Error> {
    let failed = |cause: &dyn ToString| Error::Serving(cause.to_string());
    if !edition.core_time.is_zero() {
        sparring::check_machine(&jail).map_err(|cause| failed(&cause))?;
    }
    // One thread starts the calls in the order of their arrival, so a compile follows its writes.
    let runtime = runtime::Builder::new_current_thread().enable_all().build();
    let server = Server { edition, jail, folder: Mutex::new(folder) };
    runtime.map_err(|cause| failed(&cause))?.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    })
}

struct Server {
    edition: &'static Edition,
    jail: Jail,
    folder: Mutex<OutsideFolder>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_prompts().enable_tools().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("chessbench", env!("CARGO_PKG_VERSION")))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompt = Prompt::new(PROMPT, Some("The task: write a chess engine"), None);
        Ok(ListPromptsResult::with_all_items(vec![prompt]))
    }

    /// The protocol's prompts have no system role, so both parts of the brief come from the user.
    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != PROMPT {
            return Err(ErrorData::invalid_params(format!("the only prompt is `{PROMPT}`"), None));
        }
        let parts = [self.edition.system_prompt, self.edition.user_message];
        let messages = parts.map(|text| PromptMessage::new_text(Role::User, text));
        Ok(GetPromptResult::new(messages.to_vec()).into())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.edition.describe_tools(Backend::Native);
        let tools = tools.map(|it| Tool::new(it.name, it.description, object(it.parameters)));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    /// A mistake of the model's is a result for it to read. A fault of ours is an error of the protocol.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = ToolCall::new(request.name, request.arguments.unwrap_or_default().into());
        let turn = self.folder.lock().await;
        let (edition, jail, folder) = (self.edition, self.jail.clone(), turn.clone());
        let run = move || -> Result<_, ToolFault> {
            let cores = engines::homeless_cores()?;
            let make = |folder: &Path| -> Result<_, ToolFault> {
                Ok(jail.build(folder, Some(engines::reserve_core(&cores)?.index))?)
            };
            let sparring =
                JailedSparring { jail: &jail, cores: cores.clone(), stop: &StopFlag::default() };
            Ok(folder.call(edition, &call, make, &sparring)?)
        };
        let ours = |fault: &dyn ToString| ErrorData::internal_error(fault.to_string(), None);
        let called = task::spawn_blocking(run).await;
        let result = called.map_err(|panic| ours(&panic))?.map_err(|fault| ours(&fault))?;
        let content = vec![ContentBlock::text(result.text)];
        let with = if result.is_error { CallToolResult::error } else { CallToolResult::success };
        Ok(with(content).into())
    }
}
