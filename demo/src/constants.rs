//! Values that the tenant and its clients agree on.

/// The header that marks every response as simulated.
pub const SIMULATED_HEADER: &str = "x-scapi-simulated";
/// The tenant's short code.
pub const SHORT_CODE: &str = "demo0001";
/// The site that has the orders, campaigns and customers.
pub const SITE_ID: &str = "RefArch";
/// The login of a registered shopper.
pub const SHOPPER_LOGIN: &str = "shopper1@example.com";
/// The password of every registered shopper.
pub const SHOPPER_PASSWORD: &str = "demo-shopper-password";
/// What the `inventory/*` APIs take in place of the organization's id.
pub const TENANT_GROUP_ID: &str = "demo-tenant-group";
