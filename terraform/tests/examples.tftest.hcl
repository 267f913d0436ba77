mock_provider "aws" {
  source = "./tests/mocks"
}

variables {
  api_zip    = "tests/mocks/package.txt"
  worker_zip = "tests/mocks/package.txt"
  master_key = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
}

run "existing_postgres" {
  module {
    source = "./examples/existing-postgres"
  }

  variables {
    database_url        = "postgres://user:password@pooler.example.com/countersign"
    direct_database_url = "postgres://user:password@db.example.com/countersign"
  }

  assert {
    condition = alltrue([
      for version in [
        aws_secretsmanager_secret_version.database_url,
        aws_secretsmanager_secret_version.direct_database_url,
        aws_secretsmanager_secret_version.master_key,
      ] : version.secret_string == null && version.secret_string_wo_version == 1
    ])
    error_message = "Secrets must be write-only."
  }

  assert {
    condition     = output.url == "https://api.example.com"
    error_message = "The example must give a URL."
  }
}

run "aurora" {
  module {
    source = "./examples/aurora"
  }

  variables {
    database_password  = "000000000000000000000000"
    rds_roots_zip      = "tests/mocks/package.txt"
    let_database_sleep = true
  }

  assert {
    condition     = aws_rds_cluster.this.master_password == null && aws_secretsmanager_secret_version.database_url.secret_string == null
    error_message = "The password must be write-only."
  }

  assert {
    condition     = aws_rds_cluster.this.serverlessv2_scaling_configuration[0].min_capacity == 0
    error_message = "Aurora pauses only with a minimum capacity of 0."
  }

  assert {
    condition     = one(aws_security_group.database.ingress).security_groups == toset([aws_security_group.functions.id])
    error_message = "Only the functions may reach the database."
  }
}
