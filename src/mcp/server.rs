//! What the server declares, and the MCP methods that it answers.

use std::sync::Arc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, DiscoverResult,
    ErrorCode, Implementation, InitializeRequestParams, InitializeResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use scapi_engine::Engine;

use super::continuation::Seal;
use super::executions::Executions;
use super::tools::{Kind, Offer};
use super::{reply, skill, tools};

/// Nothing that is listed changes while the process lives, but an upgrade should show soon.
const CACHE_MILLISECONDS: u64 = 5 * 60 * 1000;

/// What all callers share. It is built once.
pub struct Setup {
    pub engine: Engine,
    offers: Vec<Offer>,
    info: ServerConfig,
}

impl Setup {
    /// `remote` callers can't name the server's folders and files.
    pub fn new(engine: Engine, selected: &[Kind], remote: bool) -> Arc<Self> {
        let limits = engine.options().limits;
        let offers = selected.iter().map(|kind| Offer::new(*kind, &limits, remote)).collect();
        let info = ServerConfig::new(ServerCapabilities::builder().enable_resources().enable_tools().build())
            .with_server_info(Implementation::new("scapi-run", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions(selected, engine.options().simulated));
        Arc::new(Self { engine, offers, info })
    }
}

/// The server as one caller sees it, over any number of connections.
#[derive(Clone)]
pub struct Server {
    pub setup: Arc<Setup>,
    pub caller: String,
    pub executions: Arc<Executions>,
    pub seal: Arc<Seal>,
}

impl Server {
    pub fn new(setup: Arc<Setup>, caller: String) -> Self {
        Self { setup, caller, executions: Arc::default(), seal: Arc::new(Seal::new()) }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        self.setup.info.clone()
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let result = self.negotiate_initialize(&request)?;
        // Later requests are served by the version that was agreed, not the one that was asked for.
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(result)
    }

    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), self.get_info())
            .with_ttl_ms(CACHE_MILLISECONDS)
            .with_cache_scope(CacheScope::Private))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.setup.offers.iter().map(|offer| offer.tool.clone()).collect(),
        )
        .with_ttl_ms(CACHE_MILLISECONDS)
        .with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let offers = &self.setup.offers;
        let Some(offer) = offers.iter().find(|offer| offer.tool.name == request.name) else {
            let names: Vec<_> = offers.iter().map(|offer| offer.kind.name()).collect();
            let message = format!("Unknown tool {:.100}. The tools are {}.", request.name, names.join(", "));
            return Err(ErrorData::invalid_params(message, None));
        };
        Ok(offer
            .call(self, request, &context)
            .await
            .unwrap_or_else(|failure| reply::refusal(&failure).into()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(skill::resources())
            .with_ttl_ms(CACHE_MILLISECONDS)
            .with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents = skill::contents(&request.uri).ok_or_else(|| {
            ErrorData::resource_not_found(
                "Resource not found",
                Some(serde_json::json!({ "uri": request.uri })),
            )
        })?;
        Ok(ReadResourceResult::new(vec![contents])
            .with_ttl_ms(CACHE_MILLISECONDS)
            .with_cache_scope(CacheScope::Private)
            .into())
    }

    /// rmcp also brings here a method that it knows, when the parameters don't fit.
    async fn on_custom_request(
        &self,
        CustomRequest { method, .. }: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let known = match method.as_str() {
            "initialize" => context.protocol_version().is_none_or(|version| version.has_initialize()),
            other => ["tools/list", "resources/list", "resources/read"].contains(&other),
        };
        Err(if known {
            ErrorData::invalid_params(format!("The parameters don't fit {method}."), None)
        } else {
            ErrorData::new(ErrorCode::METHOD_NOT_FOUND, format!("Unknown method {method:.100}."), None)
        })
    }
}
