export async function search(query, signal) {
  const response = await fetch(`${process.env.SEARCH_URL}?q=${encodeURIComponent(query)}`, { signal });
  if (!response.ok) throw new Error(`The search answered ${response.status}`);
  return response.text();
}
