//! The simulated APIs.

mod baskets;
mod catalogs;
mod customers;
mod jobs;
mod loyalty;
mod orders;
mod pricing;
mod products;
mod scripts;
mod sites;
mod storefront;

use crate::route::Api;

pub static ALL: &[Api] = &[
    baskets::API_V1,
    baskets::API_V2,
    baskets::CUSTOMERS_API,
    catalogs::API,
    customers::API,
    jobs::API,
    loyalty::API,
    loyalty::ENDPOINTS_API,
    orders::API,
    pricing::ASSIGNMENTS_API,
    pricing::CAMPAIGNS_API,
    pricing::COUPONS_API,
    pricing::PROMOTIONS_API,
    products::API,
    scripts::API,
    sites::API,
    sites::CORS_API,
    storefront::PRODUCTS_API,
    storefront::SEARCH_API,
];
