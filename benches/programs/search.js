async () => (await spec.search("create a coupon", { limit: 10 })).some((hit) => hit.operationId === "createCoupon")
