async () => {
  let operations = 0;
  let matches = 0;
  for (const item of Object.values(spec.paths)) {
    for (const { operationId, summary } of Object.values(item)) {
      operations++;
      if (/coupon/i.test(`${operationId} ${summary}`)) matches++;
    }
  }
  return { operations, matches };
}
