-- refused if crm is foreign: operator is not supported: text && text
select * from t where tags && other;

-- refused if crm is foreign: subscript or a slice of type text is not supported
select array[1,2], a[1] from t;
