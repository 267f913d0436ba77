# Countersign on a Postgres that is reachable from the internet, such as Neon.
# The secrets go from ephemeral variables to write-only arguments, so no plan or state holds them.

resource "aws_secretsmanager_secret" "this" {
  for_each = toset(["database-url", "direct-database-url", "master-key"])

  name_prefix = "countersign/${each.key}-"
}

resource "aws_secretsmanager_secret_version" "database_url" {
  secret_id                = aws_secretsmanager_secret.this["database-url"].arn
  secret_string_wo         = var.database_url
  secret_string_wo_version = var.database_revision
}

resource "aws_secretsmanager_secret_version" "direct_database_url" {
  secret_id                = aws_secretsmanager_secret.this["direct-database-url"].arn
  secret_string_wo         = var.direct_database_url
  secret_string_wo_version = var.database_revision
}

resource "aws_secretsmanager_secret_version" "master_key" {
  secret_id                = aws_secretsmanager_secret.this["master-key"].arn
  secret_string_wo         = var.master_key
  secret_string_wo_version = 1
}

module "countersign" {
  source = "../.."

  api_zip    = var.api_zip
  worker_zip = var.worker_zip

  # Taken from the versions, so that the values exist before the migration reads them.
  database_url_secret_arn        = aws_secretsmanager_secret_version.database_url.secret_id
  direct_database_url_secret_arn = aws_secretsmanager_secret_version.direct_database_url.secret_id
  master_key_secret_arn          = aws_secretsmanager_secret_version.master_key.secret_id

  let_database_sleep = var.let_database_sleep

  # Secrets are read at cold start. A changed variable publishes new versions, which start cold.
  environment = { DATABASE_REVISION = var.database_revision }
}
