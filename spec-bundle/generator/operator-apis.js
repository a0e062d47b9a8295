// The APIs for users, roles, metrics, replication and sitemaps, which the SDK lacks: routes, parameters and types only.

import { boolean, each, hits, integer, list, number, object, oneOf, operation, page, ref, string, time } from "./shorthand.js";

/**
 * @typedef {import("./client.js").Api} Api
 * @typedef {import("./models.js").Schema} Schema
 */

const paging = { select: string, ...each(integer, "limit offset") };
const roleExpansion = { expand: list(oneOf("users permissions")) };
const editableUser = each(string, "email firstName lastName externalId preferredDataLocale preferredUiLocale");
const userModels = {
  User: object(
    {
      ...each(string, "login password"),
      ...editableUser,
      ...each(boolean, "disabled locked"),
      lastLoginDate: { type: "string", format: "date" },
      ...each(time, "passwordExpirationDate passwordModificationDate"),
      roles: list(string),
    },
    ["login", "email"],
  ),
  UserSearch: page("User", { offset: integer }),
};

/**
 * The permissions of one kind, in a list for each of `scopes`.
 * @param {string} scopes
 * @param {string} names The fields that identify a permission.
 * @param {Record<string, Schema>} [more]
 */
function permissions(scopes, names, more) {
  const values = { type: "object", additionalProperties: string };
  const permission = object({ ...each(string, `${names} type value`), ...more, values }, `${names} type`.split(" "));
  return object(each(list(permission), scopes));
}

/** @type {(path: string, name: string, filters?: string) => ReturnType<typeof operation>} */
const metrics = (path, name, filters) =>
  operation(`get /metrics/${path} get${name}Metrics`, {
    query: { ...each(integer, "from to"), ...(filters && each(string, filters)) },
    response: ref("MetricsDataResponse"),
  });

/**
 * @param {Record<string, Schema>} grammar The models of a search request.
 * @returns {Api[]}
 */
export function operatorApis(grammar) {
  return [
    {
      id: "merchant/roles/v1",
      operations: [
        operation("get /roles getRoles", { query: { ...roleExpansion, ...paging }, response: ref("RoleSearch") }),
        operation("get /roles/{roleId} getRole", { query: roleExpansion, response: ref("Role") }),
        operation("put /roles/{roleId} createRole", { body: ref("Role"), response: ref("Role") }),
        operation("delete /roles/{roleId} deleteRole"),
        operation("get /roles/{roleId}/permissions getRolePermissions", { response: ref("RolePermissions") }),
        operation("put /roles/{roleId}/permissions setRolePermissions", {
          body: ref("RolePermissions"),
          response: ref("RolePermissions"),
        }),
        operation("post /roles/{roleId}/user-search searchRoleUsers", {
          body: ref("SearchRequest"),
          response: ref("RoleUserSearchResult"),
        }),
        operation("get /roles/{roleId}/users getRoleUsers", { query: paging, response: ref("UserSearch") }),
        operation("put /roles/{roleId}/users/{login} assignUserToRole", { response: ref("User") }),
        operation("delete /roles/{roleId}/users/{login} unassignUserFromRole"),
      ],
      schemas: {
        ...grammar,
        ...userModels,
        Role: object({
          ...each(string, "id description"),
          userCount: integer,
          userManager: boolean,
          permissions: ref("RolePermissions"),
          users: list(ref("User")),
        }),
        RolePermissions: object({
          module: permissions("organization site", "name application", { system: boolean }),
          functional: permissions("organization site", "name"),
          locale: permissions("unscoped", "localeId"),
          webdav: permissions("unscoped", "folder"),
        }),
        RoleSearch: page("Role", { offset: integer }),
        RoleUserSearchResult: hits("User"),
      },
    },
    {
      id: "merchant/users/v1",
      operations: [
        operation("get /users getUsers", { query: paging, response: ref("UserSearch") }),
        operation("get /users/{login} getUser", { response: ref("User") }),
        operation("put /users/{login} createOrReplaceUser", { body: ref("User"), response: ref("User") }),
        operation("patch /users/{login} updateUser", { body: ref("UserUpdateRequest"), response: ref("User") }),
        operation("delete /users/{login} deleteUser"),
      ],
      schemas: { ...userModels, UserUpdateRequest: object(editableUser) },
    },
    {
      id: "observability/metrics/v1",
      operations: [
        metrics("overall", "Overall"),
        metrics("sales", "Sales"),
        metrics("ecdn", "Ecdn"),
        metrics("third-party", "ThirdParty", "thirdPartyServiceId"),
        metrics("scapi", "Scapi", "apiFamily apiName"),
        metrics("scapi-hooks", "ScapiHooks"),
        metrics("mrt", "Mrt"),
        metrics("controller", "Controller"),
        metrics("ocapi", "Ocapi", "ocapiCategory ocapiApi"),
      ],
      schemas: {
        DataPoint: object({ timestamp: integer, value: number }, ["timestamp", "value"]),
        DataSeries: object({ ...each(string, "id name"), data: list(ref("DataPoint")) }, ["id", "name", "data"]),
        Metric: object({ ...each(string, "metricId title description unit"), dataSeries: list(ref("DataSeries")) }, [
          "metricId",
          "title",
          "description",
          "dataSeries",
        ]),
        MetricsDataResponse: object({ data: list(ref("Metric")) }, ["data"]),
      },
    },
    {
      id: "operation/replications/v1",
      operations: [
        operation("get /granular-processes listPublishProcesses", {
          query: each(integer, "limit offset"),
          response: ref("PublishProcessListResponse"),
        }),
        operation("post /granular-processes publishItems", {
          body: ref("PublishItemRequest"),
          response: object({ id: string }, ["id"]),
        }),
        operation("get /granular-processes/{id} getPublishProcess", { response: ref("PublishProcessResponse") }),
      ],
      schemas: {
        ContentAssetItem: {
          oneOf: [
            object({ contentId: string, type: oneOf("private"), siteId: string }, ["contentId", "type", "siteId"]),
            object({ contentId: string, type: oneOf("shared"), libraryId: string }, ["contentId", "type", "libraryId"]),
          ],
        },
        PriceTableItem: object({ priceTableId: string }, ["priceTableId"]),
        ProductItem: object({ productId: string }, ["productId"]),
        PublishItemRequest: {
          oneOf: [
            object({ product: ref("ProductItem") }, ["product"]),
            object({ priceTable: ref("PriceTableItem") }, ["priceTable"]),
            object({ contentAsset: ref("ContentAssetItem") }, ["contentAsset"]),
          ],
        },
        PublishProcessListResponse: page("PublishProcessResponse", { offset: integer }),
        PublishProcessResponse: object(
          {
            ...each(string, "id initiatedBy"),
            status: oneOf("pending in_progress completed failed"),
            ...each(time, "startTime endTime"),
            productItem: ref("ProductItem"),
            priceTableItem: ref("PriceTableItem"),
            contentAssetItem: ref("ContentAssetItem"),
          },
          ["id", "status", "startTime", "initiatedBy"],
        ),
      },
    },
    {
      id: "site/seo/v1",
      operations: [
        operation("put /sitemap uploadCustomSitemapAndTriggerSitemapGeneration", {
          query: { "siteId!": string },
          body: object(each(string, "customSitemapFile hostname"), ["customSitemapFile", "hostname"]),
          mediaType: "multipart/form-data",
        }),
      ],
      schemas: {},
    },
  ];
}
