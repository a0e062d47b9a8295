openapi: 3.0.0
info:
  title: Loyalty
  version: 1.0
servers:
  - url: https://{shortCode}.api.commercecloud.salesforce.com/custom/loyalty/v1
security:
  - ShopperToken: [c_loyalty]
paths:
  /points:
    get:
      operationId: getPoints
      summary: Points de fidélité
      parameters:
        - &country
          name: c_country
          in: query
          required: true
          schema:
            type: string
            enum: [SE, NO]
      responses:
        200:
          description: The balance.
    delete:
      operationId: clearPoints
      parameters:
        - *country
