async () => {
  let operations = 0;
  let matches = 0;
  for (const item of Object.values(spec.paths)) {
    for (const operation of Object.values(item)) {
      operations++;
      if (CONDITION) matches++;
    }
  }
  return { operations, matches };
}
