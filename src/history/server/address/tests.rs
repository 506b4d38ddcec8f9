//! Addresses are only read here. Nothing connects.

use super::*;

fn read(given: &str, variables: &str) -> Result<Address> {
    let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
    Address::read(given, &|name| pairs().find(|own| own.0 == name).map(|own| own.1.into()))
}

/// Who connects where, with what password.
fn meaning(address: &Address) -> String {
    let hosts: Vec<_> =
        address.hosts.iter().map(|own| format!("{}:{}", own.name, own.port)).collect();
    let config = &address.config;
    let password = String::from_utf8_lossy(config.get_password().unwrap_or(b"-"));
    let [user, database] = [config.get_user(), config.get_dbname()].map(Option::unwrap);
    format!("{user} {password} {} {database}", hosts.join(","))
}

#[test]
fn an_address_and_the_url_that_is_shown_for_it_name_the_same_database() {
    for (given, variables, meant) in [
        ("postgresql://ann@db/t", "", "ann - db:5432 t"),
        ("postgresql://ann@db/t", "PGPORT=7 PGHOST=other", "ann - db:7 t"),
        ("postgresql://ann@db:6/t?port=7", "PGPORT=8", "ann - db:7 t"),
        ("postgresql://db:6/t?user=me@example.com", "", "me@example.com - db:6 t"),
        ("postgresql://db?user=me@example.com", "", "me@example.com - db:5432 me@example.com"),
        ("postgres://", "PGUSER=ann PGPASSWORD=s3cr", "ann s3cr :5432 ann"),
        ("postgresql+psycopg://me@az:s3cr@t/x@db/t", "", "me@az s3cr@t/x db:5432 t"),
        ("postgresql://ann:s3cr?x=%2F@[::1]:6,b/a%20b\n", "", "ann s3cr?x=/ ::1:6,b:5432 a b"),
        ("postgresql://ann@%2Frun%2Fpg/t?password=s3cr", "", "ann s3cr /run/pg:5432 t"),
        (r"host = a,b port=6 user=ann password='s3cr \'x' dbname=t", "", "ann s3cr 'x a:6,b:6 t"),
        ("user=ann hostaddr=10.0.0.1", "PGDATABASE=t", "ann - 10.0.0.1:5432 t"),
    ] {
        let address = read(given, variables).unwrap();
        assert_eq!(meaning(&address), meant);
        assert!(!address.url.contains("s3cr"), "{}", address.url);
        let mut again = read(&address.url, "").unwrap();
        again.config.password(address.config.get_password().unwrap_or(b"-"));
        assert_eq!((meaning(&again).as_str(), &again.url), (meant, &address.url));
    }
}

#[test]
fn what_cannot_be_honoured_is_named_and_no_part_of_a_password_is() {
    for (given, variables, named) in [
        ("postgresql://ann:s3cr@db/t?pgbouncer=true", "", "`pgbouncer`"),
        ("postgresql://ann:s3cr@db?pgbouncer=true", "", "`pgbouncer`"),
        ("host=db sslpassword=s3cr", "", "`sslpassword`"),
        ("host=db", "PGSSLCRL=list", "`PGSSLCRL`"),
        ("host=db", "PGREQUIREAUTH=scram-sha-256", "`PGREQUIREAUTH`"),
        ("host=db", "PGGSSENCMODE=require", "`PGGSSENCMODE`"),
        ("host=db", "PGPORT=70000", "`PGPORT`"),
        ("host=db", "PGDATABASE=postgres://ann:s3cr@db", "PG*"),
        ("host=db sslmode=''", "PGSSLMODE=require", "`sslmode`"),
        ("host=db sslmode=require sslrootcert=system", "", "verify-full"),
        ("host=a,b port=1,2,3", "", "`port`"),
        ("postgresql://ann:s3cr/t", "", "`port`"),
        ("postgresql://ann:1/s3cr@db", "", "%2F"),
        ("postgresql://ann:1/a?s3cr=x@db/t", "", "escaping"),
        ("postgresql://db/t?password=a&s3cr=x", "", "escaping"),
        ("postgresql://db/t&password=s3cr", "", "`dbname`"),
        ("postgresql:/ann:s3cr@db/t", "", "`://`"),
        ("host=db password=my s3cr", "", "`=`"),
        ("host=db password=my s3cr port=1", "", "escaping"),
        ("host=db;password=s3cr", "", "`host`"),
        ("host=db password='s3cr", "", "quote"),
    ] {
        let said = read(given, variables).err().expect(given).to_string();
        assert!(said.contains(named) && !said.contains("s3cr"), "{given}: {said}");
    }
}
