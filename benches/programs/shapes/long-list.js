async (size) => {
  const params = { objectType: "NewsletterSubscription", key: "shopper1@example.com" };
  const topics = Array.from({ length: size }, (_, index) => `Topic ${index}`);
  await scapi.call("updateCustomObject", { params, body: { c_topics: topics } });
  return 1;
}
