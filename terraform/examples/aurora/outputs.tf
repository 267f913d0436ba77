output "url" {
  description = "The API's public address."
  value       = module.countersign.url
}

output "worker_arn" {
  description = "Invoke this to create the first key."
  value       = module.countersign.worker_arn
}
