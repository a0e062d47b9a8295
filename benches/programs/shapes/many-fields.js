async (size) => {
  const params = { objectType: "NewsletterSubscription", key: "shopper1@example.com" };
  const body = Object.fromEntries(Array.from({ length: size }, (_, index) => [`c_field${index}`, "set"]));
  await scapi.call("updateCustomObject", { params, body });
  return 1;
}
