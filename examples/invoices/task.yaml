# yaml-language-server: $schema=../../docs/task.schema.json
# The five invoices are synthetic. Run: bench run examples/invoices/task.yaml
instructions: Extract the invoice's fields.
fields:
  vendor: {type: text, match: fuzzy, description: the company that sent the invoice}
  total: {type: number, weight: 2, description: the invoice's total}
  status: [paid, open]
  due: {type: date, optional: true, description: "when payment is due, or null if it is paid"}
cases: cases.xlsx
