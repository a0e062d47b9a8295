// Twelve ordinary store tasks. Each returns what it reads back, and any answer but a 2xx ends the program.
async () => {
  const call = async (operation, params, body, query) => {
    const response = await scapi.call(operation, { params, body, query });
    if (!response.ok) throw new Error(`${operation}: ${response.status} ${JSON.stringify(response.data)}`);
    return response.data;
  };
  const productId = "SKU-00001";
  const product = () => call("product/products/getProduct", { productId });
  const tasks = {
    async changePrice() {
      const params = { priceBookId: "usd-list-prices", productId };
      const { priceTables } = await call("getPriceBookEntry", params);
      priceTables[0].tiers[0].amount.value = 99.5;
      await call("updatePriceBookEntry", params, { productId, priceTables });
      return (await product()).price;
    },
    async restock() {
      const params = { inventoryListId: "outdoor-stock", productId };
      await call("updateProductInventoryRecord", params, { productId, allocation: { amount: 40 } });
      return (await product()).ats;
    },
    async editContent() {
      const params = { libraryId: "RefArch", contentId: "home-banner" };
      await call("patchContent", params, { id: "home-banner", c_body: { default: { source: "Spring" } } });
      return (await call("experience/experiences/getContent", params)).c_body.default.markup;
    },
    async confirmSubscription() {
      const params = { objectType: "NewsletterSubscription", key: "shopper2@example.com" };
      await call("updateCustomObject", params, { c_confirmed: true });
      return (await call("custom-object/custom-objects/getCustomObject", params)).c_confirmed;
    },
    async changePreference() {
      const params = { groupId: "Checkout", instanceType: "sandbox" };
      await call("updateSitePreferenceGroup", params, { c_freeShippingThreshold: 100 });
      return (await call("getSitePreferenceGroup", params)).c_freeShippingThreshold;
    },
    async addToGroup() {
      const query = { customerNos: ["00000010", "00000011"] };
      await call("assignCustomerGroupMembers", { customerGroupId: "Staff" }, undefined, query);
      return (await call("getCustomerGroups")).data.find((group) => group.id === "Staff").memberCount;
    },
    async listSizes() {
      const { data } = await call("getVariationsForMasterProduct", { masterProductId: "SKU-00020" });
      return data.map((variant) => variant.variationValues.size).join();
    },
    async launchPromotion() {
      await call("createPromotion", { id: "spring" }, { name: { default: "Spring" }, promotionClass: "order" });
      await call("assignPromotionToCampaign", { campaignId: "welcome", promotionId: "spring" }, { schedule: {} });
      return (await call("getCampaignPromotionAssignments", { campaignId: "welcome" })).total;
    },
    async addCouponCodes() {
      await call("updateCouponCodes", { couponId: "THANKYOU" }, { codes: ["SORRY-1", "SORRY-2"] });
      return (await call("getCouponCodes", { couponId: "THANKYOU" })).total;
    },
    async putOnSale() {
      const params = { catalogId: "storefront", categoryId: "sale", productId };
      await call("assignProductToCategory", params, params);
      return (await product()).assignedCategories.map((place) => place.categoryId).join();
    },
    async markShipped() {
      const params = { orderNo: "00001450" };
      await call("updateOrderShippingStatus", params, { status: "shipped" });
      return (await call("checkout/orders/getOrder", params)).shippingStatus;
    },
    async correctAddress() {
      const params = { customerListId: "RefArch", customerNo: "00000001", addressId: "home" };
      const address = await call("getAddressForCustomerFromCustomerList", params);
      return (await call("updateAddressForCustomerInCustomerList", params, { ...address, city: "Moab" })).city;
    },
  };
  const results = {};
  for (const [name, task] of Object.entries(tasks)) results[name] = await task();
  return results;
};
