// The APIs for code, jobs and sites, which the SDK lacks: routes, parameters and types only.

import { boolean, each, hits, integer, list, localized, object, oneOf, operation, page, ref, string, time } from "./shorthand.js";

/**
 * @typedef {import("./client.js").Api} Api
 * @typedef {import("./models.js").Schema} Schema
 */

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
 * @param {Record<string, Schema>} grammar The models of a search request.
 * @returns {Api[]}
 */
export function developerApis(grammar) {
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
