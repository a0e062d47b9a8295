openapi: 3.0.0
info:
  title: Gift wrap
  version: 1.0.1
components:
  securitySchemes:
    ShopperToken:
      type: oauth2
      flows:
        clientCredentials:
          tokenUrl: https://{shortCode}.api.commercecloud.salesforce.com/shopper/auth/v1/organizations/{organizationId}/oauth2/token
          scopes:
            c_wrap: Read the papers
paths:
  /wraps:
    get:
      operationId: getWraps
      summary: List the wrapping papers
      parameters:
        - in: query
          name: siteId
          required: true
          schema:
            type: string
      responses:
        200:
          description: The papers
      security:
        - ShopperToken: [c_wrap]
