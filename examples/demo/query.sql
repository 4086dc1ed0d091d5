SELECT country, count(*) AS sales, sum(quantity) AS items
FROM sales JOIN stores ON sales.store_id = stores.id
WHERE day >= DATE '2025-07-01'
GROUP BY country
ORDER BY items DESC;
