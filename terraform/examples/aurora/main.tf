# Countersign on Aurora Serverless v2, in a new VPC.
# The secrets go from ephemeral variables to write-only arguments, so no plan or state holds them.

resource "aws_db_subnet_group" "this" {
  name       = "countersign"
  subnet_ids = aws_subnet.private[*].id
}

resource "aws_rds_cluster" "this" {
  cluster_identifier         = "countersign"
  engine                     = "aurora-postgresql"
  engine_version             = var.engine_version
  database_name              = "countersign"
  master_username            = "countersign"
  master_password_wo         = var.database_password
  master_password_wo_version = var.database_revision
  db_subnet_group_name       = aws_db_subnet_group.this.name
  vpc_security_group_ids     = [aws_security_group.database.id]
  storage_encrypted          = true
  backup_retention_period    = 7
  deletion_protection        = true
  final_snapshot_identifier  = "countersign-final"
  apply_immediately          = true

  serverlessv2_scaling_configuration {
    min_capacity             = var.let_database_sleep ? 0 : 0.5
    max_capacity             = 4
    seconds_until_auto_pause = var.let_database_sleep ? 300 : null
  }

  # AWS applies minor upgrades by itself.
  lifecycle {
    ignore_changes = [engine_version]
  }
}

resource "aws_rds_cluster_instance" "writer" {
  identifier         = "countersign-writer"
  cluster_identifier = aws_rds_cluster.this.id
  engine             = aws_rds_cluster.this.engine
  instance_class     = "db.serverless"
}

# Lambda unpacks layers under /opt.
resource "aws_lambda_layer_version" "rds_roots" {
  layer_name       = "countersign-rds-roots"
  filename         = var.rds_roots_zip
  source_code_hash = filebase64sha256(var.rds_roots_zip)
}

resource "aws_secretsmanager_secret" "this" {
  for_each = toset(["database-url", "master-key"])

  name_prefix = "countersign/${each.key}-"
}

resource "aws_secretsmanager_secret_version" "database_url" {
  secret_id = aws_secretsmanager_secret.this["database-url"].arn
  secret_string_wo = format(
    "postgres://%s:%s@%s/%s?sslmode=verify-full&sslrootcert=/opt/global-bundle.pem",
    aws_rds_cluster.this.master_username,
    var.database_password,
    aws_rds_cluster.this.endpoint,
    aws_rds_cluster.this.database_name,
  )
  secret_string_wo_version = var.database_revision

  # The migration follows this secret, and needs an instance to answer it.
  depends_on = [aws_rds_cluster_instance.writer]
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
  layer_arns = [aws_lambda_layer_version.rds_roots.arn]

  # There is no pooler: the concurrency caps bound the connections, and RDS Proxy would prevent pausing.
  database_url_secret_arn = aws_secretsmanager_secret_version.database_url.secret_id
  master_key_secret_arn   = aws_secretsmanager_secret_version.master_key.secret_id

  vpc = {
    # Taken from the associations, so that the way out exists before the migration needs it.
    subnet_ids         = aws_route_table_association.private[*].subnet_id
    security_group_ids = [aws_security_group.functions.id]
  }

  let_database_sleep = var.let_database_sleep
  api                = { timeout_seconds = var.let_database_sleep ? 60 : 30 }

  # Secrets are read at cold start. A changed variable publishes new versions, which start cold.
  environment = { DATABASE_REVISION = var.database_revision }
}
