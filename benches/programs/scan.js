async () => {
  let operations = 0;
  let matches = 0;
  for (const item of Object.values(spec.paths)) {
    for (const operation of Object.values(item)) {
      operations++;
      // The harness puts a condition in place of this call.
      if (isWanted(operation)) matches++;
    }
  }
  return { operations, matches };
}
