//! A small client for the tests.

use reqwest::{RequestBuilder, Response, redirect::Policy};
use scapi_demo::{Options, Tenant};
use serde_json::Value;

pub const TOKEN_PATH: &str = "/dwsso/oauth2/access_token";
pub const TENANT_SCOPE: &str = "SALESFORCE_COMMERCE_API:demo_001";
pub const SLAS: &str = "/shopper/auth/v1/organizations/f_ecom_demo_001/oauth2";
pub const PRODUCT: &str = "product/products/v1/products/SKU-00001";
pub const PRODUCT_SEARCH: &str = "product/products/v1/product-search";
pub const ORDERS: &str = "checkout/orders/v1/orders?siteId=RefArch";
const ADMIN_SCOPES: &str = "sfcc.products.rw sfcc.orders.rw sfcc.catalogs.rw sfcc.promotions.rw sfcc.jobs.rw \
    sfcc.customerlists.rw sfcc.scripts.rw sfcc.sites.rw sfcc.cors-preferences.rw sfcc.scapi-schemas \
    sfcc.custom-apis c_loyalty c_loyalty.rw sfcc.inventory.availability";

pub struct Session {
    pub tenant: Tenant,
    pub token: String,
    http: reqwest::Client,
}

impl Session {
    pub fn anonymous(options: Options) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .tls_certs_only([])
            .build()
            .unwrap();
        Self { tenant: Tenant::start(options).unwrap(), token: String::new(), http }
    }

    pub async fn admin() -> Self {
        Self::admin_with(Options::default()).await
    }

    pub async fn admin_with(options: Options) -> Self {
        let mut session = Self::anonymous(options);
        session.log_in(&format!("{TENANT_SCOPE} {ADMIN_SCOPES}")).await;
        session
    }

    pub async fn log_in(&mut self, scope: &str) {
        let (_, granted) = send(self.grant(scope).basic_auth("demo-admin", Some("demo-admin-secret"))).await;
        self.token = text(&granted["access_token"]);
    }

    pub async fn log_in_as_guest(&mut self) -> Value {
        let request = self.slas_token(&[("grant_type", "client_credentials")]);
        let (_, granted) = send(request.basic_auth("demo-storefront", Some("demo-storefront-secret"))).await;
        self.token = text(&granted["access_token"]);
        granted
    }

    pub fn grant(&self, scope: &str) -> RequestBuilder {
        self.form(TOKEN_PATH, &[("grant_type", "client_credentials"), ("scope", scope)])
    }

    pub fn slas_token(&self, fields: &[(&str, &str)]) -> RequestBuilder {
        self.form(&format!("{SLAS}/token"), &[fields, &[("channel_id", "RefArch")]].concat())
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.bare("POST", path).header("content-type", "application/x-www-form-urlencoded").body(body)
    }

    pub fn bare(&self, method: &str, path: &str) -> RequestBuilder {
        self.http.request(method.parse().unwrap(), self.tenant.origin() + path)
    }

    /// `target` is an API's id and what follows the organization.
    pub fn request(&self, method: &str, target: &str) -> RequestBuilder {
        let [family, name, version, rest] = target.splitn(4, '/').collect::<Vec<_>>()[..] else {
            panic!("{target}")
        };
        let path =
            format!("/{family}/{name}/{version}/organizations/{}/{rest}", self.tenant.organization_id());
        self.bare(method, &path).bearer_auth(&self.token)
    }

    pub fn with_body(&self, method: &str, target: &str, body: Value) -> RequestBuilder {
        self.request(method, target).header("content-type", "application/json").body(body.to_string())
    }

    pub async fn get(&self, target: &str) -> (u16, Value) {
        send(self.request("GET", target)).await
    }

    pub async fn send(&self, method: &str, target: &str, body: Value) -> (u16, Value) {
        send(self.with_body(method, target, body)).await
    }
}

pub async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    assert_eq!(header(&response, scapi_demo::SIMULATED_HEADER), "true");
    (response.status().as_u16(), serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default())
}

pub fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers()[name].to_str().unwrap()
}

/// The status, and the problem's slug or the OAuth error.
pub fn refusal((status, body): (u16, Value)) -> String {
    let name = body["type"].as_str().and_then(|url| url.rsplit('/').next()).or(body["error"].as_str());
    format!("{status} {}", name.unwrap_or("accepted"))
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

pub fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

/// An Admin request in the process. `request` is a method, an API's id and what follows the organization.
pub fn act(tenant: &Tenant, request: &str, body: Value) -> (u16, Value) {
    let (method, target) = request.split_once(' ').unwrap();
    let (api, rest) = target.split_once("/v1/").unwrap();
    let path = format!("/{api}/v1/organizations/{{organizationId}}/{rest}");
    tenant.admin_request(method, &path, Some(body).filter(|body| !body.is_null()))
}

/// The body of a GET that must succeed.
pub fn read(tenant: &Tenant, target: &str) -> Value {
    let (status, body) = act(tenant, &format!("GET {target}"), Value::Null);
    assert_eq!(status, 200, "{target}: {body}");
    body
}
