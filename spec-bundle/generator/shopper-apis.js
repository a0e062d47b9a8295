// The Shopper APIs that the SDK lacks: routes, parameters and types only.

import { boolean, each, integer, list, number, object, operation, ref, string } from "./shorthand.js";

/** @type {import("./client.js").Api[]} */
export const shopperApis = [
  {
    id: "checkout/shopper-payments/v1",
    operations: [
      operation("get /payment-configuration getPaymentConfiguration", {
        query: { ...each(string, "siteId! currency! countryCode zoneId"), amount: number },
        response: ref("PaymentConfiguration"),
      }),
    ],
    schemas: {
      PaymentAccount: object(
        {
          ...each(string, "accountId vendor"),
          live: boolean,
          config: object({ ...each(string, "key bnCode country"), paymentMethods: { type: "object" } }),
        },
        ["accountId", "live", "vendor"],
      ),
      PaymentConfiguration: object(
        { zoneId: string, paymentMethodSetAccounts: list(ref("PaymentAccount")), paymentMethods: list(ref("PaymentMethod")) },
        ["paymentMethodSetAccounts", "paymentMethods"],
      ),
      PaymentMethod: object({ ...each(string, "accountId paymentMethodType"), paymentModes: list(string) }, [
        "accountId",
        "paymentMethodType",
        "paymentModes",
      ]),
    },
  },
  {
    id: "custom-object/shopper-custom-objects/v1",
    operations: [
      operation("get /custom-objects/{objectType}/{key} getCustomObject", {
        query: each(string, "siteId! locale"),
        response: ref("CustomObject"),
      }),
    ],
    schemas: { CustomObject: object({ ...each(string, "objectType keyProperty keyValueString"), keyValueInteger: integer }) },
  },
  {
    id: "shopper/shopper-agents/v1",
    operations: [
      operation("post /session/init postSessionInit", { query: { "siteId!": string }, body: object({ sessionInitKey: string }) }),
    ],
    schemas: {},
  },
];
