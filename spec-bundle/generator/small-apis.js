// Five small APIs that the SDK lacks, described in the same facts-only way.

/**
 * @typedef {import("./client.js").Api} Api
 * @typedef {import("./models.js").Schema} Schema
 */

const string = { type: "string" };
const integer = { type: "integer" };
const boolean = { type: "boolean" };
const time = { type: "string", format: "date-time" };
const localized = { type: "object", additionalProperties: string };
/** @param {string} names */
const oneOf = (names) => ({ type: "string", enum: names.split(" ") });
/** @param {Schema} items */
const list = (items) => ({ type: "array", items });
/** @param {string} name */
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
/** @type {(properties: Record<string, Schema>, required?: string[]) => Schema} */
const object = (properties, required) => ({ type: "object", required, properties });
/** @type {(schema: Schema, names: string) => Record<string, Schema>} */
const each = (schema, names) => Object.fromEntries(names.split(" ").map((name) => [name, schema]));
/** @type {(item: string, more?: Record<string, Schema>) => Schema} */
const page = (item, more) => object({ limit: integer, total: integer, ...more, data: list(ref(item)) }, ["limit", "total"]);
/** @param {string} item */
const hits = (item) =>
  object({ ...each(integer, "limit offset total"), query: ref("Query"), sorts: list(ref("Sort")), hits: list(ref(item)) }, [
    "limit",
    "offset",
    "total",
    "hits",
  ]);

/**
 * @param {string} route The method, the path after the organization, and the operation id.
 * @param {{query?: Record<string, Schema>, body?: Schema, response?: Schema}} [parts]
 */
function operation(route, { query = {}, body, response } = {}) {
  const [method, path, id] = route.split(" ");
  const parameters = Object.entries(query).map(([name, schema]) => ({ name, schema }));
  return { id, method, path: `/organizations/{organizationId}${path}`, parameters, body, response };
}

const schemaFilter = { ...each(string, "apiFamily apiName apiVersion"), status: oneOf("current deprecated") };
const endpointFilter = { status: oneOf("active not_registered") };
const codeVersionQuery = { expand: list(oneOf("size")) };
const execution = {
  ...each(string, "id status"),
  executionStatus: oneOf(
    "pending running pausing paused resuming resumed restarting restarted retrying retried aborting aborted finished unknown",
  ),
  ...each(time, "startTime endTime modificationTime"),
  duration: integer,
  exitStatus: object({ code: string, message: string, status: oneOf("ok error") }),
  statusMetadata: object(each(string, "clientId reason userLogin")),
};

/**
 * @param {Record<string, Schema>} shared The models of an SDK client that has the search grammar.
 * @returns {Api[]}
 */
export function smallApis(shared) {
  const grammar = {
    ...Object.fromEntries(Object.entries(shared).filter(([name]) => /(Query|Filter|^Sort)$/.test(name))),
    SearchRequest: object({ ...each(integer, "limit offset"), query: ref("Query"), sorts: list(ref("Sort")) }, ["query"]),
  };
  return [
    {
      id: "dx/custom-apis/v1",
      operations: [
        operation("get /endpoints getEndpoints", { query: endpointFilter, response: ref("CustomApiEndpointResult") }),
      ],
      schemas: {
        CustomApiEndpoint: object({
          ...each(string, "id apiName apiVersion endpointPath operationId siteId"),
          ...each(string, "cartridgeName implementationScript schemaFile errorReason"),
          httpMethod: oneOf("GET POST PUT DELETE PATCH OPTIONS HEAD"),
          securityScheme: oneOf("ShopperToken AmOAuth2"),
          ...endpointFilter,
        }),
        CustomApiEndpointResult: page("CustomApiEndpoint", { filter: object(endpointFilter), activeCodeVersion: string }),
      },
    },
    {
      id: "dx/scapi-schemas/v1",
      operations: [
        operation("get /schemas getSchemas", { query: schemaFilter, response: ref("SchemaListResult") }),
        operation("get /schemas/{apiFamily}/{apiName}/{apiVersion} getSchema", {
          query: { expand: string },
          response: object({ openapi: string, ...each({ type: "object" }, "info paths components") }),
        }),
      ],
      schemas: {
        SchemaListItem: object({ ...schemaFilter, ...each(string, "schemaVersion link") }),
        SchemaListResult: page("SchemaListItem", { filter: object(schemaFilter) }),
      },
    },
    {
      id: "dx/scripts/v1",
      operations: [
        operation("get /code-versions getCodeVersions", { query: codeVersionQuery, response: ref("CodeVersionResult") }),
        operation("get /code-versions/{codeVersionId} getCodeVersion", {
          query: codeVersionQuery,
          response: ref("CodeVersion"),
        }),
        operation("put /code-versions/{codeVersionId} createCodeVersion", { response: ref("CodeVersion") }),
        operation("patch /code-versions/{codeVersionId} updateCodeVersion", {
          body: ref("CodeVersion"),
          response: ref("CodeVersion"),
        }),
        operation("delete /code-versions/{codeVersionId} deleteCodeVersion"),
      ],
      schemas: {
        CodeVersion: object({
          ...each(string, "id compatibilityMode webDavUrl"),
          ...each(boolean, "active rollback"),
          ...each(time, "activationTime lastModificationTime"),
          cartridges: list(string),
          totalSize: integer,
        }),
        CodeVersionResult: page("CodeVersion"),
      },
    },
    {
      id: "operation/jobs/v1",
      operations: [
        operation("post /job-execution-search searchJobExecutions", {
          body: ref("SearchRequest"),
          response: ref("JobExecutionSearchResult"),
        }),
        operation("post /jobs/{jobId}/executions createJobExecution", {
          body: object({ parameters: list(ref("JobParameter")) }),
          response: ref("JobExecution"),
        }),
        operation("get /jobs/{jobId}/executions/{executionId} getJobExecution", { response: ref("JobExecution") }),
        operation("delete /jobs/{jobId}/executions/{executionId} deleteJobExecution"),
      ],
      schemas: {
        ...grammar,
        JobExecution: object(
          {
            ...execution,
            ...each(string, "jobId jobDescription clientId userLogin executedServerId logFilePath"),
            ...each(time, "creationDate lastModified"),
            ...each(boolean, "isLogFileExisting isRestart"),
            effectiveDuration: integer,
            parameters: list(ref("JobParameter")),
            executionScopes: list(string),
            retryInformation: object(each(integer, "currentRetryAttempt maxRetries")),
            continueInformation: object({ isPending: boolean, continueStatus: string }),
            stepExecutions: list(ref("JobStepExecution")),
          },
          ["id", "jobId", "status"],
        ),
        JobExecutionSearchResult: hits("JobExecution"),
        JobParameter: object(each(string, "name value"), ["name", "value"]),
        JobStepExecution: object({
          ...execution,
          ...each(string, "stepId stepDescription stepTypeId stepTypeInfo executionScope includeStepsFromJobId"),
          ...each(integer, "chunkSize itemFilterCount itemWriteCount totalItemCount"),
          isChunkOriented: boolean,
        }),
      },
    },
    {
      id: "site/sites/v1",
      operations: [
        operation("post /site-search searchSites", { body: ref("SearchRequest"), response: ref("SiteSearchResult") }),
        operation("get /sites getSites", {
          query: { select: string, ...each(integer, "limit offset") },
          response: ref("Sites"),
        }),
        operation("get /sites/{siteId} getSiteById", { response: ref("Site") }),
        operation("get /sites/{siteId}/custom-cartridges getSiteCustomCartridges", {
          response: ref("SiteCustomCartridges"),
        }),
        operation("put /sites/{siteId}/custom-cartridges replaceSiteCustomCartridges", {
          body: ref("SiteCustomCartridges"),
          response: ref("SiteCustomCartridges"),
        }),
      ],
      schemas: {
        ...grammar,
        Site: object(
          {
            ...each(string, "id siteCatalogId cartridges customCartridges"),
            ...each(localized, "displayName description"),
            ...each(time, "creationDate lastModified"),
            customerListLink: object(each(string, "customerListId title")),
            inDeletion: boolean,
            storefrontStatus: oneOf("online maintenance to_be_deleted protected"),
          },
          ["id"],
        ),
        SiteCustomCartridges: object({ customCartridges: string }, ["customCartridges"]),
        Sites: page("Site", { offset: integer }),
        SiteSearchResult: hits("Site"),
      },
    },
  ];
}
