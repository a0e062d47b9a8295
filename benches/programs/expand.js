async () => {
  const { parameters, requestBody, responses } =
    spec.paths["/checkout/shopper-baskets/v2/organizations/{organizationId}/baskets"].post;
  return JSON.stringify({ parameters, requestBody, responses }).length;
}
